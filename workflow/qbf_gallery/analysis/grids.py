"""What each parameter of a grid does to a solver's results."""

from collections.abc import Mapping

import pandas as pd


def by_value(ranking: pd.DataFrame, settings: Mapping[str, Mapping[str, str]], parameter: str) -> pd.DataFrame:
    """A row for each value of the parameter, over all settings of the others.

    `settings` gives the parameters of each entry of one grid, and `ranking` is that of their track. A disqualified
    entry is counted as such, and adds nothing to the figures.
    """
    entries = ranking[ranking["solver"].isin(list(settings))]
    rows = []
    for value in dict.fromkeys(setting[parameter] for setting in settings.values()):
        own = entries[[settings[name][parameter] == value for name in entries["solver"]]]
        sound = own[~own["disqualified"]]
        rows.append(
            {
                "value": value,
                "entries": len(own),
                "disqualified": len(own) - len(sound),
                "mean_solved": sound["solved"].mean(),
                "least_solved": sound["solved"].min(),
                "most_solved": sound["solved"].max(),
                "mean_par2": sound["par2"].mean(),
                "best_entry": sound["solver"].iloc[0] if len(sound) else "",
            }
        )
    return pd.DataFrame(rows)
