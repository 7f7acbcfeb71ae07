"""The numbers that the two papers print. Their figures print none."""

import polars as pl

AVERAGE = "average"  # the name of the row that averages over assignments

# ReSAN's Tables 1 and 4 to 6.
SHEET = "Asst. "  # before the number of an exercise sheet
SHEETS = tuple(SHEET + number for number in "1234")
PEER, PEER_AND_SELF = "peer", "peer and self"
FULL, ABLATED = "resan", "resan:edge_weight=false"

_TABLE_1 = {
    "staff mean": (0.62, 0.71, 0.69, 0.59),
    "staff sd": (0.27, 0.24, 0.33, 0.27),
    "peer mean": (0.70, 0.76, 0.75, 0.68),
    "peer sd": (0.26, 0.23, 0.31, 0.29),
    "self mean": (0.74, 0.80, 0.82, 0.76),
    "self sd": (0.22, 0.22, 0.26, 0.24),
    "exercises": (3, 4, 5, 3),
    "groups": (75, 77, 76, 79),
    "students": (183, 206, 193, 191),
    "items": (225, 308, 380, 237),
    "peer grades": (965, 1620, 1889, 1133),
    "self grades": (469, 755, 890, 531),
}
_TABLES_4_AND_5 = {
    (PEER, "mean"): (0.1917, 0.1712, 0.1902, 0.1989),
    (PEER, "median"): (0.1991, 0.1843, 0.2047, 0.2250),
    (PEER, "peerrank"): (0.1913, 0.1762, 0.2235, 0.2087),
    (PEER, "pg1"): (0.1919, 0.1669, 0.2110, 0.2161),
    (PEER, "rankwithta"): (0.1922, 0.1903, 0.2183, 0.1740),
    (PEER, "vancouver"): (0.1851, 0.1688, 0.1951, 0.2071),
    (PEER, "gcn-soan"): (0.1795, 0.1673, 0.1869, 0.1822),
    (PEER, FULL): (0.1690, 0.1617, 0.1835, 0.1749),
    (PEER, ABLATED): (0.2670, 0.2444, 0.3246, 0.2746),
    (PEER_AND_SELF, "mean"): (0.1944, 0.1681, 0.2023, 0.2117),
    (PEER_AND_SELF, "median"): (0.2111, 0.1750, 0.2333, 0.2538),
    (PEER_AND_SELF, "peerrank"): (0.1888, 0.1721, 0.2203, 0.2168),
    (PEER_AND_SELF, "pg1"): (0.2009, 0.1680, 0.2111, 0.2304),
    (PEER_AND_SELF, "rankwithta"): (0.1884, 0.1845, 0.2137, 0.1792),
    (PEER_AND_SELF, "vancouver"): (0.1815, 0.1672, 0.1945, 0.2101),
    (PEER_AND_SELF, "gcn-soan"): (0.1778, 0.1621, 0.1840, 0.1821),
    (PEER_AND_SELF, FULL): (0.1668, 0.1556, 0.1829, 0.1747),
    (PEER_AND_SELF, ABLATED): (0.2670, 0.2444, 0.3246, 0.2746),
}
_TABLE_6 = {  # for 3 to 10 graders
    FULL: (0.1147, 0.1021, 0.0944, 0.0894, 0.0829, 0.0801, 0.0732, 0.0718),
    ABLATED: (0.1916, 0.1924, 0.1912, 0.1888, 0.1927, 0.1892, 0.1907, 0.1873),
}

RESAN_METHODS = ("mean", "median", "peerrank", "pg1", "rankwithta", "vancouver", "gcn-soan", "resan")
RESAN_STATISTICS = pl.DataFrame(
    [(name, sheet, float(value)) for name, row in _TABLE_1.items() for sheet, value in zip(SHEETS, row, strict=True)],
    ["statistic", "assignment", "paper"],
    orient="row",
)
RESAN_REAL = pl.DataFrame(
    [(*key, sheet, value) for key, row in _TABLES_4_AND_5.items() for sheet, value in zip(SHEETS, row, strict=True)],
    ["reviews", "method", "assignment", "paper"],
    orient="row",
)
RESAN_SIMULATED = pl.DataFrame(
    [(graders, method, value) for method, row in _TABLE_6.items() for graders, value in enumerate(row, 3)],
    ["graders", "method", "paper"],
    orient="row",
)

# Hu et al.'s Table II, by artifact and assessor, and their Table III, by start and assessor.
ASSESSORS = ("a", "b", "c", "d")
HU_SCORES = ((10, 9, 10, 8), (7, 6, 8, 7), (7, None, 2, 4), (6, 7, 3, 3))
HU_REPUTATIONS = {(1, 1, 1, 1): (0.50, 0.77, 2.00, 2.59), (1, 1, 0.2, 1): (2.66, 2.67, 0.42, 0.79)}

# Their Tables I and IV to VII: average absolute bias and RMSE in Fall 2015, then both in Spring 2016.
HU_ASSIGNMENTS = ("Wikipedia", "Program 1", "OSS project", "Final project")
HU_ERRORS = pl.DataFrame(
    [
        ("hamer", "Wikipedia", 4.62, 6.13, 2.91, 3.61),
        ("hamer", "Program 1", 4.32, 5.84, 11.46, 13.06),
        ("hamer", "OSS project", 5.30, 6.49, 5.22, 6.12),
        ("hamer", "Final project", 4.64, 7.52, 4.65, 5.91),
        ("lauw", "Wikipedia", 3.49, 4.71, 3.15, 3.89),
        ("lauw", "Program 1", 5.58, 7.59, 10.77, 12.46),
        ("lauw", "OSS project", 6.55, 7.46, 6.90, 8.47),
        ("lauw", "Final project", 5.93, 8.70, 5.91, 7.48),
        ("mean", "Wikipedia", 3.50, 4.72, 3.17, 3.94),
        ("mean", "Program 1", 6.21, 8.19, 10.59, 12.36),
        ("mean", "OSS project", 7.29, 8.06, 7.00, 8.57),  # Table VII has 8.01 for 8.06
        ("mean", "Final project", 6.27, 9.03, 6.07, 7.61),
        ("hamer:start=formative", "Wikipedia", None, None, 2.91, 3.61),
        ("hamer:start=formative", "Program 1", None, None, 11.35, 12.96),
        ("hamer:start=formative", "OSS project", None, None, 5.29, 6.16),
        ("hamer:start=formative", "Final project", None, None, 4.54, 5.77),
        ("hamer:start=calibration", "Wikipedia", None, None, 2.80, 3.51),
        ("hamer:start=previous", "Program 1", 4.13, 5.76, 11.46, 13.06),
        ("hamer:start=previous", "OSS project", 5.08, 6.31, 5.41, 6.36),
        ("hamer:start=previous", "Final project", 4.52, 7.46, 4.55, 5.81),
        ("hamer:start=sections", "OSS project", 3.32, 4.44, 4.45, 5.12),
    ],
    ["method", "assignment", "paper_2015_abs_bias", "paper_2015_rmse", "paper_2016_abs_bias", "paper_2016_rmse"],
    orient="row",
)
