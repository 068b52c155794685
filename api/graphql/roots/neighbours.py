"""Root fields for who sounds like whom, by a model's vectors."""

from typing import Annotated, Any

import strawberry

from ... import machines
from ..rows import row_type
from .machines import spent_rows

Corpus = Annotated[str, strawberry.argument(description="The corpus's name.")]
Model = Annotated[str, strawberry.argument(description="The embedding model's name.")]
First = Annotated[int, strawberry.argument(description="How many, from the nearest. At most 10,000.")]

SpeakerDistance = row_type(
    "SpeakerDistance",
    "How far apart two speakers are.",
    speaker_a="text!: The first speaker's key.",
    speaker_b="text!: The second speaker's key.",
    sex_a="text: The first speaker's sex.",
    sex_b="text: The second speaker's sex.",
    distance="float: The mean of 1 - cosine between their utterances.",
    may_be_one_person="bool!: Whether they are as close to each other as one of them is to themselves.",
)
NearUtterance = row_type(
    "NearUtterance",
    "An utterance near another.",
    utterance="text!: The utterance's key.",
    speaker="text: Its speaker's key.",
    sex="text: That speaker's sex.",
    distance="float!: 1 - cosine.",
)


@strawberry.type
class Query:
    @strawberry.field(
        graphql_type=list[SpeakerDistance], description="The speakers nearest to one, as `speakerB`."
    )
    def nearest_speakers(
        self,
        info: strawberry.Info,
        corpus: Corpus,
        model: Model,
        speaker: Annotated[str, strawberry.argument(description="The speaker's key.")],
        first: First = 10,
        same_sex: Annotated[bool, strawberry.argument(description="Only speakers of their sex.")] = False,
    ) -> Any:
        snapshot = info.context.snapshot
        return spent_rows(
            info, machines.nearest_speakers(snapshot, corpus, model, speaker, first=first, same_sex=same_sex)
        )

    @strawberry.field(graphql_type=list[NearUtterance], description="The utterances nearest to one.")
    def nearest_utterances(
        self,
        info: strawberry.Info,
        corpus: Corpus,
        model: Model,
        utterance: Annotated[str, strawberry.argument(description="The utterance's key.")],
        first: First = 10,
        other_speakers: Annotated[
            bool, strawberry.argument(description="Leave out its speaker's own.")
        ] = False,
    ) -> Any:
        frame = machines.nearest_utterances(
            info.context.snapshot, corpus, model, utterance, first=first, other_speakers=other_speakers
        )
        return spent_rows(info, frame)

    @strawberry.field(graphql_type=list[SpeakerDistance], description="A corpus's closest pairs of speakers.")
    def closest_speakers(
        self, info: strawberry.Info, corpus: Corpus, model: Model, first: First = 100
    ) -> Any:
        return spent_rows(info, machines.closest_speakers(info.context.snapshot, corpus, model, first=first))

    @strawberry.field(
        graphql_type=list[SpeakerDistance], description="Every cell of a speaker-distance matrix."
    )
    def speaker_distances(
        self,
        info: strawberry.Info,
        corpus: Corpus,
        model: Model,
        speakers: Annotated[
            list[str] | None, strawberry.argument(description="Up to 300 keys. Default: the whole corpus.")
        ] = None,
    ) -> Any:
        return spent_rows(
            info, machines.speaker_distances(info.context.snapshot, corpus, model, speakers=speakers)
        )
