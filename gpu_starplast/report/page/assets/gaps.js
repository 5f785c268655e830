// The view of the gaps, overall and for each layer.

// Rows added at a time: a few screens, drawn without a pause.
const GAPS_STEP = 50;
const GAP_ENDS = [COLUMN.gene("Gene", "a"), COLUMN.gene("Partner", "b"), COLUMN.probability];
const OTHER_LAYERS = { ...COLUMN.kind, title: "In other layers" };

class GapsView {
  constructor() {
    this.panel = byId("gaps-evidence");
    this.table = new PairTable(byId("gaps-table"), this.panel);
    const menu = put(byId("gaps-layer"), data.gaps.map(({ layer }) =>
      html("option", { value: layer }, layer ? titleOf(layer) : "every layer")));
    menu.addEventListener("change", () => (location.hash = address({ gaps: menu.value })));
    for (const id of ["gaps-filter", "gaps-least"]) byId(id).addEventListener("input", () => this.filter());
    byId("gaps-more").addEventListener("click", () => this.list(this.limit + GAPS_STEP));
    const name = () => ["gaps", this.set.layer].filter(Boolean).join("_");
    put(byId("gaps-downloads"), tableButtons(() => ({ name: name(), pairs: this.table.pairs })));
  }

  show(asked) {
    const set = data.gaps.find(({ layer }) => layer === asked) ?? data.gaps[0];
    if (set !== this.set) this.load(set);
    return { gaps: set.layer };
  }

  load(set) {
    const { layer } = (this.set = set);
    this.all = range(set.a.length).map((row) => new Pair(set, row));
    this.texts = this.all.map(({ a, b }) =>
      [a, b].map((gene) => `${nameOf(gene)} ${aboutGene(gene)}`).join(" ").toLowerCase());
    byId("gaps-layer").value = layer;
    put(byId("gaps-about"), layer
      ? `Pairs that the layer “${titleOf(layer)}” lacks but would probably record. Another layer may have them.`
      : "Probable pairs that no layer records: candidates for an experiment, not findings.");
    put(byId("hit-rates"), hitRates(layer));
    this.filter();
  }

  filter() {
    const asked = wordsOf(byId("gaps-filter").value).filter((word) => word !== "-");
    const least = Number(byId("gaps-least").value);
    const suits = (text) => asked.every((word) =>
      (word.startsWith("-") ? !text.includes(word.slice(1)) : text.includes(word)));
    this.kept = this.all.filter((pair) => pair.probability >= least && suits(this.texts[pair.row]));
    this.list(GAPS_STEP);
    showEvidence(this.panel, this.table.pairs[0], { asked: false });
  }

  list(limit) {
    const { all, kept, set } = this;
    this.limit = limit;
    this.table.show(kept, [...GAP_ENDS, set.layer ? OTHER_LAYERS : COLUMN.evidence], limit);
    byId("gaps-more").hidden = kept.length <= limit;
    put(byId("gaps-count"),
      kept.length < all.length && `${whole(kept.length)} of `, `${counted(all.length, "gap")}`,
      kept.length > limit ? `, the first ${whole(limit)} on show; a download has them all. ` : ". ",
      all.length === data.gapLimit && `The list is cut short at ${whole(all.length)}. `,
      "A gene or a complex gets only a few places, and silent or thinly measured genes get none.");
  }
}

/** What the top of a list is worth at the real rarity of links, which the probability flatters. */
function hitRates(layer) {
  if (!layer) return "To see how often such a list is right, choose a layer above.";
  const rate = data.tables.hit_rates.find((row) => row.layer === layer && row.top);
  if (!rate) return "No hit rate was measured for this layer.";
  return html("div", { class: "rate" },
    html("p", {}, html("strong", {}, percent(rate.hit_rate)), html("small", {}, "hit rate")),
    html("p", {},
      `When this layer's links were hidden, ${whole(rate.hits)} of the ${whole(rate.top)} best pairs `,
      `among held-out genes were real links, against ${percent(rate.base_rate)} of all pairs. `,
      "For the top of this list, that is a better guide than the probabilities."));
}
