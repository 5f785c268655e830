"""CUDA kernels for the loops of the Backend protocol. Each thread does one item on its own."""

# Scores are skipped in groups of this many when the group's maximum is too low to be kept.
GROUP = 32

SOURCE = (
    f"#define GROUP {GROUP}"
    + r"""
#define LOWEST (-1.0f / 0.0f)
typedef long long int64;

#define EACH(item, items) \
    const int64 item = (int64)blockIdx.x * blockDim.x + threadIdx.x; \
    if (item >= items) return;

// The first position in [low, high) that holds `gene` or more.
__device__ inline int64 seek(const int* partners, int64 low, int64 high, int gene) {
    while (low < high) {
        const int64 middle = (low + high) >> 1;
        if (partners[middle] < gene) low = middle + 1; else high = middle;
    }
    return low;
}

extern "C" __global__ void find_edges(
    int64 pairs, const int64* offsets, const int* partners, const int* edges,
    const int* a, const int* b, int64* out
) {
    EACH(pair, pairs)
    const int64 end = offsets[a[pair] + 1], at = seek(partners, offsets[a[pair]], end, b[pair]);
    out[pair] = at < end && partners[at] == b[pair] ? edges[at] : -1;
}

// Calls `found` with the two entries of each partner that the genes share.
template <typename Found>
__device__ inline void each_shared(
    const int64* offsets, const int* partners, int a, int b, Found found
) {
    const bool a_is_hub = offsets[a + 1] - offsets[a] > offsets[b + 1] - offsets[b];
    const int few = a_is_hub ? b : a, many = a_is_hub ? a : b;
    int64 at = offsets[many];
    const int64 end = offsets[many + 1];
    for (int64 entry = offsets[few]; entry < offsets[few + 1] && at < end; entry++) {
        at = seek(partners, at, end, partners[entry]);
        if (at < end && partners[at] == partners[entry]) found(entry, at);
    }
}

extern "C" __global__ void shared_partners(
    int64 pairs, const int64* offsets, const int* partners, const int64* gene_weights,
    const int* a, const int* b, int64* out
) {
    EACH(pair, pairs)
    int64 total = 0;
    each_shared(offsets, partners, a[pair], b[pair], [&](int64 entry, int64) {
        total += gene_weights[partners[entry]];
    });
    out[pair] = total;
}

extern "C" __global__ void dot_shared(
    int64 pairs, const int64* offsets, const int* partners, const double* weights,
    const int* a, const int* b, double* out
) {
    EACH(pair, pairs)
    double total = 0;
    each_shared(offsets, partners, a[pair], b[pair], [&](int64 first, int64 second) {
        total += weights[first] * weights[second];
    });
    out[pair] = total;
}

extern "C" __global__ void sum_partners(
    int64 cells, int64 width, const int64* offsets, const int* partners, const double* weights,
    const double* block, double* out
) {
    EACH(cell, cells)
    const int64 gene = cell / width, column = cell % width;
    double total = 0;
    for (int64 entry = offsets[gene]; entry < offsets[gene + 1]; entry++)
        total += weights[entry] * block[partners[entry] * width + column];
    out[cell] = total;
}

// With no branch between them, a group's reads are all under way at once.
template <typename real>
__device__ inline void read_group(
    const real* line, int64 group, int64 length, int64 step, real* values
) {
    #pragma unroll
    for (int k = 0; k < GROUP; k++) {
        const int64 at = group * GROUP + k;
        values[k] = at < length ? line[at * step] : LOWEST;
    }
}

#define FOR_TYPE(real, suffix) \
extern "C" __global__ void dot_pairs_##suffix( \
    int64 pairs, int64 width, const real* left, const real* right, const int* a, const int* b, \
    double* out \
) { \
    EACH(pair, pairs) \
    const real* first = left + a[pair] * width; \
    const real* second = right + b[pair] * width; \
    double total = 0; \
    for (int64 k = 0; k < width; k++) total += (double)first[k] * (double)second[k]; \
    out[pair] = total; \
} \
extern "C" __global__ void add_paths_##suffix( \
    int64 runs, int64 run_width, int64 width, int64 first, const int* genes, \
    const int64* offsets, const int* middles, const double* weights, \
    const int64* far_offsets, const int* columns, const double* far_weights, real* tile \
) { \
    EACH(run, runs) \
    const int64 runs_a_row = (width + run_width - 1) / run_width, row = run / runs_a_row; \
    const int64 low = run % runs_a_row * run_width; \
    const int64 beyond = first + (low + run_width < width ? low + run_width : width); \
    for (int64 step = offsets[genes[row]]; step < offsets[genes[row] + 1]; step++) { \
        const int64 end = far_offsets[middles[step] + 1]; \
        int64 at = seek(columns, far_offsets[middles[step]], end, (int)(first + low)); \
        for (; at < end && columns[at] < beyond; at++) \
            tile[row * width + columns[at] - first] += weights[step] * far_weights[at]; \
    } \
} \
extern "C" __global__ void group_maxima_##suffix( \
    int64 cells, int64 genes, int64 length, int64 gene_step, int64 partner_step, const real* tile, \
    real* tops \
) { \
    EACH(cell, cells) \
    real values[GROUP], top = LOWEST; \
    read_group(tile + cell % genes * gene_step, cell / genes, length, partner_step, values); \
    for (int k = 0; k < GROUP; k++) top = values[k] > top ? values[k] : top; \
    tops[cell] = top; \
} \
extern "C" __global__ void update_top_k_##suffix( \
    int64 genes, int64 length, int64 gene_step, int64 partner_step, int64 first_gene, \
    int64 first_partner, int64 kept, const real* tile, const real* tops, real* scores, \
    int* partners \
) { \
    EACH(gene, genes) \
    real* best = scores + (first_gene + gene) * kept; \
    int* chosen = partners + (first_gene + gene) * kept; \
    real values[GROUP], worst = best[kept - 1]; \
    for (int64 group = 0; ; group++) { \
        /* A loop of its own, so that the threads of a warp read their next groups together. */ \
        while (group * GROUP < length && !(tops[group * genes + gene] > worst)) group++; \
        if (group * GROUP >= length) return; \
        read_group(tile + gene * gene_step, group, length, partner_step, values); \
        for (int k = 0; ; k++) { \
            while (k < GROUP && !(values[k] > worst)) k++; \
            if (k == GROUP) break; \
            int64 slot = kept - 1; \
            for (; slot > 0 && best[slot - 1] < values[k]; slot--) { \
                best[slot] = best[slot - 1]; \
                chosen[slot] = chosen[slot - 1]; \
            } \
            best[slot] = values[k]; \
            chosen[slot] = (int)(first_partner + group * GROUP + k); \
            worst = best[kept - 1]; \
        } \
    } \
}

FOR_TYPE(float, float32)
FOR_TYPE(double, float64)
"""
)
