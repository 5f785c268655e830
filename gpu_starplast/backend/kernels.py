"""CUDA kernels for the loops of the Backend protocol. Each thread does one item on its own."""

SOURCE = r"""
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

extern "C" __global__ void find_entries(
    int64 pairs, const int64* offsets, const int* partners, const int* a, const int* b, int64* out
) {
    EACH(pair, pairs)
    const int64 end = offsets[a[pair] + 1], at = seek(partners, offsets[a[pair]], end, b[pair]);
    out[pair] = at < end && partners[at] == b[pair] ? at : -1;
}

extern "C" __global__ void shared_partners(
    int64 pairs, const int64* offsets, const int* partners, const int64* worth,
    const int* a, const int* b, int64* out
) {
    EACH(pair, pairs)
    int few = a[pair], many = b[pair];
    if (offsets[few + 1] - offsets[few] > offsets[many + 1] - offsets[many]) {
        few = b[pair];
        many = a[pair];
    }
    int64 at = offsets[many], total = 0;
    const int64 end = offsets[many + 1];
    for (int64 entry = offsets[few]; entry < offsets[few + 1] && at < end; entry++) {
        at = seek(partners, at, end, partners[entry]);
        if (at < end && partners[at] == partners[entry]) total += worth[partners[entry]];
    }
    out[pair] = total;
}

extern "C" __global__ void sum_partners(
    int64 cells, int64 width, const int64* offsets, const int* partners, const double* block,
    double* out
) {
    EACH(cell, cells)
    const int64 gene = cell / width, column = cell % width;
    double total = 0;
    for (int64 entry = offsets[gene]; entry < offsets[gene + 1]; entry++)
        total += block[partners[entry] * width + column];
    out[cell] = total;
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
extern "C" __global__ void offer_##suffix( \
    int64 genes, int64 offers, int64 gene_step, int64 offer_step, int64 first_gene, \
    int64 first_partner, int64 kept, const real* tile, real* scores, int* partners \
) { \
    EACH(gene, genes) \
    real* best = scores + (first_gene + gene) * kept; \
    int* chosen = partners + (first_gene + gene) * kept; \
    real worst = best[kept - 1]; \
    for (int64 k = 0; k < offers; k++) { \
        const real value = tile[gene * gene_step + k * offer_step]; \
        if (!(value > worst)) continue; \
        int64 slot = kept - 1; \
        for (; slot > 0 && best[slot - 1] < value; slot--) { \
            best[slot] = best[slot - 1]; \
            chosen[slot] = chosen[slot - 1]; \
        } \
        best[slot] = value; \
        chosen[slot] = (int)(first_partner + k); \
        worst = best[kept - 1]; \
    } \
}

FOR_TYPE(float, float32)
FOR_TYPE(double, float64)
"""
