"""What a run is likely to cost: its drafts, and what each measure says of itself."""

from bot.loop.context import LoopContext
from bot.measures.forecast import Estimate, Forecast
from bot.model.catalog import CHARACTERS_PER_TOKEN
from bot.roles.file_views import room_for, show_files
from bot.run.state import Run

_UNKNOWN_DRAFT_CHARACTERS = 4_000


def estimate(run: Run, context: LoopContext) -> Estimate:
    options, context = run.options, context.following(run)
    shown = show_files("file", context.boundary, run.original, room_for(context.writer))
    measures = context.measures(run)
    drafts = options.variants or options.iterations * options.candidates
    is_raced = not options.variants and any(measure.races() for measure in measures)
    forecast = Forecast(
        drafts=drafts,
        reviews=options.iterations if is_raced else drafts,
        file_tokens=round((len(shown) or _UNKNOWN_DRAFT_CHARACTERS) / CHARACTERS_PER_TOKEN),
    )
    drafting = Estimate(forecast.calls(context.writer, forecast.reviews, 1, drafts))
    return sum((measure.cost(forecast) for measure in measures), drafting)
