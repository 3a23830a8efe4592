"""The figures that Feng, Mu, Zan and Zhang report. None was measured on the data of a run."""

CITATION = (
    "Feng, Mu, Zan and Zhang, “Studies on Boundary Identification of Phrases with Function Words and Its Application "
    "in Syntactic Parsing”"
)
Triple = tuple[float, float, float]  # precision, recall, F

# Tables 2.1 to 2.3, on the authors' own treebank: count and accuracy.
FUNCTION_WORDS = {
    "在/P": (1302, 86.25), "对/P": (377, 81.70), "为/P": (188, 81.38), "从/P": (167, 84.43), "于/P": (152, 82.89),
    "向/P": (147, 89.11), "以/P": (143, 84.61), "与/P": (136, 78.68), "关于/P": (135, 73.33), "通过/P": (131, 71.76),
    "由/P": (127, 86.61), "由于/P": (78, 75.64), "因为/P": (73, 75.34), "到/P": (71, 64.79), "同/P": (63, 58.73),
    "根据/P": (59, 72.88), "比/P": (54, 75.93), "按/P": (53, 86.92),
    "和/CC": (2588, 0.02), "或/CC": (522, 2.68), "并/CC": (204, 0.98), "及/CC": (191, 0.52), "以及/CC": (152, 1.32),
    "至/CC": (120, 0.00), "与/CC": (119, 1.68), "而/CC": (69, 0.00),
    "的/DEC": (3650, 76.85), "的/DEG": (3445, 76.20),
}  # fmt: skip
SIMPLIFIED = str.maketrans("對為從於與關過據並", "对为从于与关过据并")
ERROR_SHARE = 76.32

# The rest are on CTB 8.0, with a split that the paper does not name.
WINDOWS = {"pp": 5, "cc": 7, "de": 6}
BOUNDARIES: dict[str, Triple] = {
    "pp-splice-cnn": (80.09, 81.41, 80.74),
    "pp-splice-crf": (78.34, 80.56, 79.43),
    "pp-splice-rules": (50.43, 55.64, 52.60),
    "cc-splice-cnn": (74.63, 71.58, 73.08),
    "cc-splice-crf": (69.87, 71.67, 70.76),
    "cc-splice-rules": (43.72, 27.93, 34.09),
    "de-splice-cnn": (72.18, 74.49, 72.80),
    "de-splice-crf": (70.50, 71.22, 70.87),
}
PARSERS: dict[str, Triple] = {
    "pp-baseline": (83.22, 93.25, 87.95),
    "pp-splice-oracle": (86.10, 95.77, 90.68),
    "pp-splice-cnn": (82.74, 89.46, 85.97),
    "cc-baseline": (81.99, 92.58, 86.97),
    "cc-splice-oracle": (82.80, 94.56, 88.29),
    "cc-splice-cnn": (80.29, 85.63, 82.87),
    "de-baseline": (83.36, 93.04, 87.94),
    "de-splice-oracle": (73.43, 81.51, 77.26),
    "de-splice-cnn": (66.78, 70.66, 68.67),
}
SUBPHRASES: dict[str, Triple] = {"pp": (91.75, 88.60, 90.15), "cc": (82.90, 97.53, 89.62), "de": (93.08, 88.42, 90.69)}
