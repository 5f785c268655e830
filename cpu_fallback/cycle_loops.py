"""The loops behind a minimum cycle basis, for many graphs numbered one after another.

Graph `g` has the nodes from `starts[g]` to `starts[g + 1]`, which `order` lists by falling
degree. `offsets` and `partners` are the CSR adjacency, and `edges` numbers the edge of each entry.
"""

import numpy as np

from cpu_fallback.loops import Array, Loop

OUT_OF_ROOM = -1
NEVER = 2**62


@Loop
def plan_search(
    start: int,
    stop: int,
    starts: Array,
    order: Array,
    offsets: Array,
    partners: Array,
    edges: Array,
    codes: Array,
    last_root: Array,
    betti: Array,
) -> None:
    """Zero the `codes` of a spanning forest, count the other edges and choose the roots.

    Nodes are deleted in `order`, each together with the nodes that are then on no cycle.
    `last_root` is the place in `order` of the deletion that removes each node. Searches from later
    roots skip that node.
    """
    for graph in range(start, stop):
        first, size = starts[graph], starts[graph + 1] - starts[graph]
        queue, left = np.empty(size, np.int64), np.full(size, -1, np.int64)
        # A breadth-first spanning forest. `left` becomes each node's number of neighbours.
        head = tail = trees = 0
        for seed in order[first : first + size]:
            if left[seed - first] < 0:
                left[seed - first] = offsets[seed + 1] - offsets[seed]
                queue[tail] = seed
                tail, trees = tail + 1, trees + 1
            while head < tail:
                for entry in range(offsets[queue[head]], offsets[queue[head] + 1]):
                    other = partners[entry]
                    if left[other - first] < 0:
                        left[other - first] = offsets[other + 1] - offsets[other]
                        codes[edges[entry]] = 0
                        queue[tail] = other
                        tail += 1
                head += 1
        betti[graph] = (offsets[first + size] - offsets[first]) // 2 - size + trees

        # Delete each root in turn, and after it all nodes left with fewer than two neighbours.
        head = tail = 0
        for node in range(first, first + size):
            if left[node - first] < 2:
                queue[tail] = node
                tail += 1
        for place in range(first - 1, first + size):
            if place >= first and left[order[place] - first] >= 2:
                left[order[place] - first] = 0
                queue[tail] = order[place]
                tail += 1
            while head < tail:
                last_root[queue[head]] = place
                for other in partners[offsets[queue[head]] : offsets[queue[head] + 1]]:
                    left[other - first] -= 1
                    if left[other - first] == 1:
                        queue[tail] = other
                        tail += 1
                head += 1


@Loop
def basis_length(
    start: int,
    stop: int,
    chosen: Array,
    starts: Array,
    order: Array,
    offsets: Array,
    partners: Array,
    edges: Array,
    first_codes: Array,
    last_root: Array,
    betti: Array,
    words: int,
    out: Array,
) -> None:
    """The total length of a minimum cycle basis, or OUT_OF_ROOM where it needs more `words`.

    This is Horton's algorithm. The candidates are the cycles that one edge closes in the
    breadth-first tree of a root. They are taken shortest first, if independent of those taken.

    Independence is tested by Gaussian elimination over GF(2). Each edge outside the spanning
    forest is an unknown, and each cycle taken is an equation that eliminates one. An edge gets a
    row of `words` 64-bit words only once an equation names it, which keeps the rows narrow.

    Most candidates are rejected without reading a row. An edge's code is a random linear hash of
    its row, so the codes around a dependent cycle XOR to 0. Those around an independent cycle do
    so with a chance of 2**-63.
    """
    for graph in chosen[start:stop]:
        first, size, rank = starts[graph], starts[graph + 1] - starts[graph], betti[graph]
        first_edge, last_edge = offsets[first] // 2, offsets[first + size] // 2
        codes = first_codes[first_edge:last_edge].copy()
        row_of = np.full(len(codes), -1, np.int64)
        rows, equation = np.empty((rank, words), np.int64), np.empty(words, np.int64)
        live, spare = np.empty(rank, np.int64), np.empty(64 * words, np.int64)
        row_count = live_count = spare_count = columns = 0
        queue, depth = np.empty(size, np.int64), np.full(size, -1, np.int64)
        parent, via = np.empty(size, np.int64), np.empty(size, np.int64)
        path_code, cycle = np.empty(size, np.int64), np.empty(2 * size, np.int64)
        # No independent cycle through a root is shorter than this, so it can wait until then.
        next_length = np.full(size, 3, np.int64)
        length, total = 3, 0

        while rank > 0:
            shortest = NEVER
            for place in range(first, first + size):
                if rank == 0 or last_root[order[place]] != place:
                    continue
                root = order[place] - first
                if next_length[root] > length:
                    shortest = min(shortest, next_length[root])
                    continue
                queue[0], depth[root], path_code[root], next_length[root] = root, 0, 0, NEVER
                head, tail = 0, 1
                while head < tail and rank > 0 and 2 * depth[queue[head]] + 1 < next_length[root]:
                    node = queue[head]
                    head += 1
                    for entry in range(offsets[first + node], offsets[first + node + 1]):
                        if last_root[partners[entry]] < place:
                            continue
                        other, edge = partners[entry] - first, edges[entry] - first_edge
                        code = path_code[node] ^ codes[edge]
                        if depth[other] < 0:
                            depth[other], path_code[other] = depth[node] + 1, code
                            parent[other], via[other], queue[tail] = node, edge, other
                            tail += 1
                            continue
                        if depth[other] < depth[node] or code == path_code[other]:
                            continue

                        # Path codes predate the latest equations, so walk the cycle to be sure.
                        cycle[0], code, steps = edge, codes[edge], 1
                        for end in (np.int64(node), np.int64(other)):
                            while end != root:
                                cycle[steps] = via[end]
                                code, steps, end = code ^ codes[via[end]], steps + 1, parent[end]
                        if code == 0:
                            continue
                        if steps > length:
                            next_length[root] = min(next_length[root], steps)
                            continue
                        rank, total = rank - 1, total + steps

                        # Solve for an edge that has no row yet; any others get a column each.
                        solved = -1
                        equation[:] = 0
                        for edge in cycle[:steps]:
                            if codes[edge] == 0:
                                continue
                            if row_of[edge] < 0 and solved < 0:
                                solved = edge
                                continue
                            if row_of[edge] < 0:
                                if spare_count > 0:
                                    spare_count -= 1
                                    column = spare[spare_count]
                                elif columns < 64 * words:
                                    column, columns = columns, columns + 1
                                else:
                                    rank, total = 0, OUT_OF_ROOM
                                    break
                                rows[row_count] = 0
                                rows[row_count, column >> 6] = np.int64(1) << (column & 63)
                                row_of[edge], live[live_count] = row_count, edge
                                row_count, live_count = row_count + 1, live_count + 1
                            row = rows[row_of[edge]]
                            for word in range(words):
                                equation[word] ^= row[word]
                        if rank == 0:
                            break
                        if solved >= 0:
                            codes[solved] ^= code
                            if codes[solved] != 0:
                                for word in range(words):
                                    rows[row_count, word] = equation[word]
                                row_of[solved], live[live_count] = row_count, solved
                                row_count, live_count = row_count + 1, live_count + 1
                            continue

                        # Every edge has a row: eliminate the equation's last column from them all.
                        top, bit = words - 1, 63
                        while equation[top] == 0:
                            top -= 1
                        while equation[top] >> bit & 1 == 0:
                            bit -= 1
                        spare[spare_count] = 64 * top + bit
                        spare_count, kept = spare_count + 1, 0
                        for edge in live[:live_count]:
                            if rows[row_of[edge], top] >> bit & 1:
                                row = rows[row_of[edge]]
                                for word in range(top + 1):
                                    row[word] ^= equation[word]
                                codes[edge] ^= code
                            live[kept] = edge
                            kept += int(codes[edge] != 0)
                        live_count = kept
                for node in queue[:tail]:
                    depth[node] = -1
                shortest = min(shortest, next_length[root])
            length = shortest
        out[graph] = total
