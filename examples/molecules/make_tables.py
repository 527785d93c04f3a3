"""Turn a CSV file of SMILES into tables of atoms, bonds and targets.

python examples/molecules/make_tables.py MOLECULES.csv SMILES_COLUMN TARGET_COLUMN FOLDER        # needs RDKit
"""

import csv
import sys
from pathlib import Path
from typing import Any

from rdkit import Chem

ATOM = ["molecule", "atom", "element", "hybridisation", "degree", "hydrogens", "charge", "aromatic", "in_ring"]
BOND = ["molecule", "from", "to", "kind", "conjugated", "in_ring"]


def main(source: Path, smiles: str, target: str, folder: Path) -> None:
    tables: dict[str, list[list[Any]]] = {"atoms": [ATOM], "bonds": [BOND], "targets": [["molecule", "value"]]}
    with source.open(newline="", encoding="utf-8-sig") as file:
        for number, row in enumerate(csv.DictReader(file)):
            name, molecule = f"M{number:05}", Chem.MolFromSmiles(row[smiles].strip())
            if molecule is None:
                sys.exit(f"{source}, row {number + 2}: RDKit cannot read {row[smiles]!r}")
            tables["targets"].append([name, row[target]])
            for atom in molecule.GetAtoms():
                kinds = [atom.GetSymbol(), atom.GetHybridization()]
                counts = [atom.GetDegree(), atom.GetTotalNumHs(), atom.GetFormalCharge()]
                tables["atoms"].append([name, atom.GetIdx(), *kinds, *counts, atom.GetIsAromatic(), atom.IsInRing()])
            for bond in molecule.GetBonds():
                ends = [bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()]
                tables["bonds"].append([name, *ends, bond.GetBondType(), bond.GetIsConjugated(), bond.IsInRing()])
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3], Path(sys.argv[4]))
