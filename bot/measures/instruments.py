"""What measures work with while a run goes on."""

from collections.abc import Mapping
from dataclasses import dataclass

from bot.measures.case_pair import OpenCases
from bot.measures.case_runs import CaseRuns
from bot.model.caller import Caller
from bot.sandbox.runner import Runner
from bot.target.boundary import Boundary


@dataclass(frozen=True, kw_only=True)
class Instruments:
    boundary: Boundary
    runners: Mapping[str, Runner]  # by profile, for those that have scripts
    cases: CaseRuns
    open_cases: OpenCases  # of any profile, at the run's expense
    reader: Caller  # the model of every role but the generator
