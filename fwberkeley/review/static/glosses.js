// What the labels and tags of the Penn Chinese Treebank mean, for the dialogs.

export const PHRASES = {
  ADJP: "adjective phrase", ADVP: "adverb phrase", CLP: "classifier phrase", CP: "clause with 的, 吗 or 如果",
  DNP: "modifier with 的 (DEG)", DP: "determiner phrase", DVP: "modifier with 地", FRAG: "fragment", INTJ: "interjection",
  IP: "simple clause", LCP: "localizer phrase", LST: "list marker", NP: "noun phrase", PP: "prepositional phrase",
  PRN: "parenthesis", QP: "quantifier phrase", UCP: "unlike conjuncts", VCD: "coordinated verbs", VCP: "verb with 为 or 成",
  VNV: "A-not-A", VP: "verb phrase", VPT: "verb with 得 or 不", VRD: "verb and result", VSB: "modifier and verb",
};

export const TAGS = {
  AD: "adverb", AS: "aspect: 了 着 过", BA: "把 将", CC: "conjunction: 和", CD: "number", CS: "subordinator: 如果",
  DEC: "的 after a clause", DEG: "的 after a phrase", DER: "得", DEV: "地", DT: "determiner", EM: "emoticon", ETC: "等",
  FW: "foreign word", IC: "incomplete word", IJ: "interjection", JJ: "noun modifier", LB: "被 with an agent",
  LC: "localizer: 上 中", M: "measure word", MSP: "particle: 所 来 而", NN: "noun", NOI: "noise", NR: "name", NT: "time noun",
  OD: "ordinal", ON: "onomatopoeia", P: "preposition", PN: "pronoun", PU: "punctuation", SB: "被 with no agent",
  SP: "final particle: 吗 了", URL: "web address", VA: "predicative adjective", VC: "copula: 是", VE: "有", VV: "verb",
};
