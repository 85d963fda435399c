"""The tool that masks local coefficients again, from a layer's fields alone."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ....core.errors import InputError
from ....core.i18n import listing, tr
from ...framework.inputs import Rows
from ...framework.outputs import LayerOutput
from ...framework.parameters import Number, Numbers
from ...framework.tool import Group, Maybe
from .options import MaskOptions

if TYPE_CHECKING:
    from ....core.regression.inference.masking import LocalTerm


class MaskSignificance(MaskOptions):
    id = "masksignificance"
    title = tr("Mask by significance")
    group = Group.MODELS
    tags = tr("pseudo-t, significance, false discovery rate, multiple testing, GWR4, MGWR")
    help = tr(
        "Masks local coefficients again, with another level or rule, without refitting.\n\n"
        "It takes the output of GWR, MGWR or Compare models, and result tables from the MGWR "
        "program or GWR4. Those have no robust test, so their masks rest on pseudo-t. To map "
        "one, add it with Add Delimited Text Layer and its coordinate columns."
    )

    results = Rows(
        "INPUT",
        tr("Local regression results"),
        help=tr("A layer or table with beta_ or est_ fields, and t_ or se_ fields to match."),
    )
    t_threshold = Maybe(
        Number(
            "T_THRESHOLD",
            tr("Threshold for |pseudo-t|"),
            advanced=True,
            help=tr("Such as 1.96. If given, it takes the place of the level and the rule."),
        )
    )
    enp = Maybe(
        Numbers(
            "ENP",
            tr("Effective number of parameters"),
            advanced=True,
            help=tr(
                "For da Silva and Fotheringham's rule on another program's table. From its "
                "summary, give the trace of S for GWR, or each term's ENP for MGWR, in the "
                "table's order and separated by commas."
            ),
        )
    )
    output = LayerOutput(
        "OUTPUT", tr("Masked coefficients"), help=tr("The input, with new padj_ and sig_ fields.")
    )
    summary = LayerOutput(
        "SUMMARY",
        tr("Summary"),
        "table",
        optional=True,
        help=tr("The share and range of each term's significant coefficients."),
    )

    def run(self) -> None:
        from ....core.regression.inference.masking import MaskedTerm
        from ....core.study.fields import field_beside, mask_columns, stored_terms
        from ....core.study.styles import most_telling_first, term_style
        from ....core.study.tables import SUMMARY, as_columns, summary_row
        from ...styling.masks import mapped_columns
        from ...write.output_layer import OutputLayer

        stored = stored_terms(self.results.fields.names(), self.results.numbers)
        rule = self.rule(self.t_threshold)
        terms = [MaskedTerm(term, rule) for term in self._with_enp(list(stored.values()))]
        columns, styles = [], {}
        for (field, masked), _ in self.progress.over(list(zip(stored, terms, strict=True))):
            columns += mask_columns(masked)
            mapped = mapped_columns(self.results, field, masked)
            styles[masked.term.name] = term_style(masked, *mapped)
        self.progress.info(tr("Mask: {rule}", rule=terms[0].rule_name))
        ordered = [styles[masked.term.name] for masked in most_telling_first(terms)]
        names = self.results.fields.names()
        earlier = {field_beside(names, field, each) for field in stored for each in ("padj", "sig")}
        self.output.write(
            OutputLayer(columns, self.results, ordered, stale=[*filter(None, earlier)])
        )
        self.summary.write(OutputLayer(as_columns(map(summary_row, terms), SUMMARY)))

    def _with_enp(self, terms: list[LocalTerm]) -> list[LocalTerm]:
        if self.enp is None:
            return terms
        given = Numbers.numbers(self.enp)
        if len(given) not in {1, len(terms)} or not all(0 < value < 1e9 for value in given):
            raise InputError(
                tr(
                    "Give one positive effective number of parameters for the whole model, or one "
                    "for each of these terms: {terms}.",
                    terms=listing((term.name for term in terms), most=len(terms)),
                )
            )
        each = given if len(given) > 1 else [given[0] / len(terms)] * len(terms)
        return [replace(term, enp=enp) for term, enp in zip(terms, each, strict=True)]


TOOLS = (MaskSignificance,)
