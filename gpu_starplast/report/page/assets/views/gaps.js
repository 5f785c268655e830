// The view of the gaps, for each question.

// The evaluation has the others.
const LISTED_RATES = 6;

const hitRateOf = (layer) => evaluation.tables.hit_rates.find((row) => row.layer === layer && row.top);
const adviceOn = (layer) => evaluation.advice.find(([name]) => name === layer).slice(1);

class GapsView {
  constructor() {
    this.table = new PairTable(byId("gaps-table"), byId("gaps-evidence"));
    put(byId("gaps-layer"), questionOptions()).onchange = ({ target }) =>
      go({ view: "gaps", name: target.value, filter: place.filter, unpublished: place.unpublished });
    const refine = (changes) => {
      amend({ ...changes, a: "", b: "", rows: "" });
      this.show();
    };
    byId("gaps-filter").oninput = ({ target }) => refine({ filter: target.value });
    byId("gaps-least").oninput = ({ target }) => refine({ least: target.value });
    byId("gaps-inferred").onchange = ({ target }) => refine({ kind: target.checked && "inferred" });
    byId("gaps-unpublished").onchange = ({ target }) => refine({ unpublished: target.checked && "yes" });
    put(byId("gaps-downloads"), tableButtons(() =>
      ({ name: fileName("gaps", place.name), records: this.table.rows.map(pairRecord) })));
  }

  show() {
    const mistake = unknownQuestion(place.name), question = findQuestion(place.name) ?? defaultQuestion;
    amend({ name: question.name });
    const list = this.showOptions(question);
    if (list !== this.list) {
      this.list = list;
      this.all = pairsIn(question, list).map((pair) => Object.assign(pair, filterable([pair.a, pair.b])));
    }
    const filter = readFilter(place.filter), least = Number(place.least) || 0;
    const kept = this.all.filter((pair) => pair.probability >= least && filter.keeps(pair));
    put(byId("gaps-about"), mistake, whatGapsAre(question));
    put(byId("hit-rates"), worthOfGaps(question), question.hasSkill && question.type !== "standard" &&
      (list.inferred || list.unpublished || kept.length < this.all.length) &&
      note("Your options change the list, so its hit rate may differ."));
    put(byId("gaps-rule"), filter.rule);
    put(byId("gaps-count"), question.hasSkill && [
      kept.length < this.all.length ? `${whole(kept.length)} of the ` : "The ",
      this.all.length === data.gapLimit && "first ", `${counted(this.all.length, "gap")}. `,
      "A gene or a complex gets only a few places, and silent or thinly measured genes get none.",
    ]);
    byId("gaps-downloads").hidden = !kept.length;
    const columns = [geneColumn("Gene", "a"), geneColumn("Partner", "b"), scoreColumn(question), KIND_COLUMN];
    this.table.showPairs(question, kept, columns);
    return { title: ["Gaps", titleOf(question.name)] };
  }

  /** Set the controls from the place. Gives the list that they choose. */
  showOptions(question) {
    const wanted = { inferred: place.kind === "inferred", unpublished: Boolean(place.unpublished) };
    for (const name of Object.keys(wanted)) {
      const box = byId(`gaps-${name}`), isOffered = question.gaps.some((list) => list[name]);
      box.parentNode.hidden = !isOffered;
      box.checked = wanted[name] &&= isOffered;
    }
    byId("gaps-layer").value = question.name;
    showTyped(byId("gaps-filter"), place.filter);
    showTyped(byId("gaps-least"), place.least);
    return question.gaps.find((list) => list.inferred === wanted.inferred && list.unpublished === wanted.unpublished);
  }
}

function whatGapsAre({ name, type }) {
  return {
    default: "Probable pairs that no experiment records: candidates to test, not findings.",
    layer: `Pairs that the layer “${titleOf(name)}” lacks but would probably record. Other layers may have them.`,
    standard: `Pairs that share no set in ${titleOf(name)}, but probably should.`,
  }[type];
}

/** What the top of a list is worth at the real rarity of links, which the probability flatters. */
function worthOfGaps(question) {
  const rate = question.hasSkill && hitRateOf(question.name);
  if (question.hasSkill && question.type === "standard") return CHANCE_CAVEAT;
  const defaults = evaluation.tables.hit_rates.filter((row) => row.default_top);
  if (question.hasSkill && !question.name && defaults.length) return worthOfDefaultGaps(defaults);
  if (!rate) return question.gapNote;
  return html("div", { class: "rate" },
    headline(percent(rate.hit_rate), "hit rate"),
    html("p", {}, bold(adviceOn(question.name)[1]),
      ` When this layer's links were hidden, ${whole(rate.hits)} of the first ${whole(rate.top)} on such a `,
      `list among held-out genes were real, against ${percent(rate.base_rate)} of all pairs.`));
}

function worthOfDefaultGaps(rates) {
  const highest = (key) => Math.max(...rates.map((row) => row[key]));
  const ranked = rates.toSorted((first, second) => second.default_hit_rate - first.default_hit_rate);
  return [
    bold("Hit rate. "), `A layer's hidden links made up this much of the first ${highest("default_top")} `,
    "gaps among held-out genes: ",
    listing(ranked, LISTED_RATES, (row) => [bold(percent(row.default_hit_rate)), ` for ${titleOf(row.layer)}`]),
    `. By chance it would be up to ${percent(highest("base_rate"))}. A true link that the layer missed counts as a miss.`,
  ];
}
