"""Şener and Güney's Tables 7 and 8. Their histograms and box plots are the report's usual ones."""

from underpaint.lab.study import Run, Study
from underpaint.lab.tables import Table
from underpaint.methods.unet import METHOD
from underpaint.studies.baselines import budget, trained, training_note
from underpaint.studies.hiding import COLUMNS, ablation, cells, through_files, through_wiring


class UnetStudy(Study):
    citation, size, methods = METHOD.paper, 256, (METHOD,)

    def tables(self, run: Run) -> list[Table]:
        sizes = [
            [f"{side} px", *cells(run.measure(through_files, METHOD.name, side, label=f"-unet-{side}"))]
            for side in (32, 64, 128, 256)
        ]
        wirings = [["Ours, with a skip path and a passphrase", *sizes[-1][1:]]]
        if run.training:
            weights = trained(run, "unet-plain", "unet-plain")
            means = run.measure(through_wiring, weights, label=f"-unet-plain{budget(run)}")
            wirings.append(["The paper's wiring, small", *cells(means)])
        wirings.append(["StegoPNet on ImageNet, from the DIGDH paper", "40.48", "38.97", "0.986", "0.985"])
        lacking = "Our copy of this paper's text lacks its tables, so its own figures are not shown."
        return [
            Table("Table 7: secrets of four sizes", ["Secret", *COLUMNS], sizes, lacking),
            Table("Table 8: other networks", ["", *COLUMNS], wirings, training_note(run)),
            ablation(run, METHOD),
        ]


STUDY = UnetStudy()
