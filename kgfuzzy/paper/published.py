"""Published figures, quoted from Weyns, Bonte, De Turck and Ongenae, "Fuzzy Constraints for Knowledge Graph
Embeddings", and from the slides of Weyns et al., "Conditional Constraints for KG Embeddings".
"""

# fmt: off
# Micro MR (rounded), MRR and Hits@10 for settings 1 to 4.
PAPER = {
    ("aifb", "distmult", "bernoulli"):
        [(871, .059, .131), (691, .086, .163), (605, .055, .125), (596, .057, .122)],
    ("aifb", "distmult", "hybrid-fuzzy"):
        [(840, .070, .135), (708, .082, .161), (600, .072, .135), (604, .070, .140)],
    ("aifb", "distmult", "nearest"):
        [(841, .059, .123), (817, .086, .156), (686, .055, .121), (672, .064, .127)],
    ("aifb", "distmult", "standard-fuzzy"):
        [(610, .047, .105), (642, .079, .155), (640, .065, .124), (642, .063, .116)],
    ("aifb", "distmult", "typed-cwa"):
        [(1200, .058, .128), (1306, .079, .149), (664, .064, .121), (676, .060, .123)],
    ("aifb", "distmult", "typed-lcwa"):
        [(1546, .064, .131), (1577, .081, .151), (1836, .050, .092), (1868, .049, .097)],
    ("aifb", "transe", "bernoulli"):
        [(714, .139, .307), (674, .151, .326), (537, .130, .294), (537, .147, .321)],
    ("aifb", "transe", "hybrid-fuzzy"):
        [(600, .135, .304), (589, .150, .326), (540, .122, .268), (520, .143, .301)],
    ("aifb", "transe", "nearest"):
        [(666, .127, .303), (656, .152, .329), (541, .145, .302), (547, .163, .334)],
    ("aifb", "transe", "standard-fuzzy"):
        [(536, .126, .260), (531, .144, .289), (467, .092, .196), (449, .123, .242)],
    ("aifb", "transe", "typed-cwa"):
        [(777, .115, .308), (789, .115, .311), (565, .117, .303), (614, .120, .311)],
    ("aifb", "transe", "typed-lcwa"):
        [(1297, .066, .203), (1373, .063, .185), (1298, .064, .185), (1312, .067, .172)],
    ("mutag", "distmult", "bernoulli"):
        [(2663, .030, .075), (1644, .091, .177), (5121, .015, .027), (5106, .015, .027)],
    ("mutag", "distmult", "hybrid-fuzzy"):
        [(1241, .050, .111), (884, .090, .183), (3224, .025, .041), (3156, .025, .041)],
    ("mutag", "distmult", "nearest"):
        [(2332, .035, .085), (2247, .074, .152), (4466, .013, .023), (4330, .013, .024)],
    ("mutag", "distmult", "standard-fuzzy"):
        [(1055, .063, .134), (1419, .053, .114), (3217, .025, .041), (3274, .025, .043)],
    ("mutag", "distmult", "typed-cwa"):
        [(4178, .026, .068), (3006, .037, .096), (9300, .013, .022), (7447, .012, .021)],
    ("mutag", "distmult", "typed-lcwa"):
        [(3173, .029, .075), (2995, .035, .090), (9812, .012, .021), (7852, .012, .022)],
    ("mutag", "transe", "bernoulli"):
        [(3290, .034, .085), (2099, .060, .153), (3230, .029, .061), (2268, .057, .113)],
    ("mutag", "transe", "hybrid-fuzzy"):
        [(1959, .046, .083), (1286, .091, .142), (2398, .033, .062), (1761, .068, .122)],
    ("mutag", "transe", "nearest"):
        [(3260, .034, .085), (2073, .059, .148), (3267, .030, .061), (2292, .062, .121)],
    ("mutag", "transe", "standard-fuzzy"):
        [(2466, .027, .043), (1865, .052, .089), (2975, .017, .030), (2628, .028, .052)],
    ("mutag", "transe", "typed-cwa"):
        [(3494, .027, .083), (3172, .034, .112), (3308, .039, .097), (3215, .053, .122)],
    ("mutag", "transe", "typed-lcwa"):
        [(3300, .027, .084), (2764, .037, .120), (3145, .042, .101), (2937, .056, .129)],
}
# TransE with 1 and with 5 negatives: MR (rounded), MRR, Hits@10 and false negatives.
SLIDES: dict[tuple[str, str], list[tuple[float | None, ...]]] = {
    ("aifb", "bernoulli"): [(668, .230, .452, 222), (653, .340, .572, 647)],
    ("aifb", "conditional-owa"): [(664, .208, .412, 173), (None, None, None, None)],
    ("aifb", "conditional-cwa"): [(801, .265, .486, 468), (871, .250, .468, 985)],
    ("mutag", "bernoulli"): [(3409, .043, .089, 29), (2341, .093, .181, 167)],
    ("mutag", "conditional-owa"): [(3166, .051, .105, 12), (2170, .100, .180, 82)],
    ("mutag", "conditional-cwa"): [(3233, .043, .091, 30), (1975, .110, .215, 153)],
}
# Table 1. A triple of numbers is a mean, a minimum and a maximum.
STATISTICS = {
    "RDFS axioms": (0, 86),
    "OWL axioms": (152, 0),
    "numeric literals": (0, 7520),
    "text literals": (7009, 0),
    "triples": (24504, 51520),
    "types per entity": ((16, 2, 86), (4, 1, 7)),
    "subjects per relation": ((331, 4, 1302), (1324, 5, 9317)),
    "objects per relation": ((260, 4, 1302), (2021, 5, 9317)),
    "subjects per data relation": ((305, 9, 1041), (7520, 7520, 7520)),
    "objects per data relation": ((196, 1, 1014), (1051, 1051, 1051)),
}
# fmt: on
