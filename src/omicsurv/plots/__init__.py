"""Figures. Each function draws on `ax`, or on a new figure, and returns the axes.

Its numbers come from the function of the same name with `_table` after it.
"""

from omicsurv.plots.accuracy import (
    calibration,
    calibration_table,
    roc,
    roc_table,
    split_scores,
    split_scores_table,
)
from omicsurv.plots.curves import (
    kaplan_meier,
    kaplan_meier_table,
    risk_groups,
    risk_groups_table,
    survival_curves,
    survival_curves_table,
)
from omicsurv.plots.effects import (
    coefficients,
    coefficients_table,
    p_values,
    p_values_table,
    vip,
    vip_table,
    volcano,
    volcano_table,
)
from omicsurv.plots.hazards import (
    hazard_by_index,
    hazard_by_index_table,
    hazard_by_time,
    hazard_by_time_table,
    hazard_contours,
    hazard_contours_table,
)
from omicsurv.plots.pathways import pathway_heatmap, pathway_heatmap_table
from omicsurv.plots.searches import press, press_table, tuning, tuning_table

__all__ = [
    "calibration",
    "calibration_table",
    "coefficients",
    "coefficients_table",
    "hazard_by_index",
    "hazard_by_index_table",
    "hazard_by_time",
    "hazard_by_time_table",
    "hazard_contours",
    "hazard_contours_table",
    "kaplan_meier",
    "kaplan_meier_table",
    "p_values",
    "p_values_table",
    "pathway_heatmap",
    "pathway_heatmap_table",
    "press",
    "press_table",
    "risk_groups",
    "risk_groups_table",
    "roc",
    "roc_table",
    "split_scores",
    "split_scores_table",
    "survival_curves",
    "survival_curves_table",
    "tuning",
    "tuning_table",
    "vip",
    "vip_table",
    "volcano",
    "volcano_table",
]
