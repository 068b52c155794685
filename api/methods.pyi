# Written by docs/generate.py. Change the code, then run it.
# ruff: noqa
# fmt: off
from collections.abc import Sequence

import polars as pl

from .analyses.groups import GroupComparison
from .analyses.models import MixedModel
from .lineups.fairness import LineupFairness
from .lineups.positions import LineupPositions
from .lineups.suspects import LineupRoc
from .analyses.power import PowerAnalysis
from .analyses.voice_space import VoiceSpace

Texts = str | Sequence[str] | None

class Methods:
    def all_placements(self, study: Texts = None, *, listener: Texts = None, trial: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """Every stored placement, with those of excluded listeners flagged.

        Args:
            study: The study's name.
            listener: The listener's key, unique within the study.
            trial: The trial's key, if it has one.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def all_responses(self, study: Texts = None, *, task: Texts = None, listener: Texts = None, trial: Texts = None, condition: Texts = None, item: Texts = None, truth: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """Every stored response, with those of excluded listeners flagged.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            listener: The listener's key, unique within the study.
            trial: The trial's key, if it has one.
            condition: The trial's stated condition, or else its truth.
            item: What several trials share, such as a twin pair.
            truth: `same`, `different` or `spoof`; for a lineup, whether the target is present or absent. A
                triplet is `same` where exactly two voices share a speaker. NULL if unknown.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def batches(self, batch: float | Sequence[float] | None = None, *, command: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The runs of writing commands. Their arguments stay in the system of record, since they hold paths.

        Args:
            batch: The batch's number.
            command: The command.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def co_grouping(self, study: Texts = None, *, task: Texts = None, corpus_a: Texts = None, stimulus_a: Texts = None, corpus_b: Texts = None, stimulus_b: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """How often two recordings were put in one group, over the sorts that placed both. Each pair has one
        row.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            corpus_a: The first recording's corpus.
            stimulus_a: The recording whose corpus and key sort first.
            corpus_b: The second recording's corpus.
            stimulus_b: The other recording.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def confidence_accuracy(self, study: Texts = None, *, task: Texts = None, decision: Texts = None, confidence: float | Sequence[float] | None = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """Whether confidence tracks accuracy: the accuracy of each decision at each level of confidence.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            decision: `same` or `different`; in a lineup, `pick` or `absent`; in a triplet, `pick`.
            confidence: The listener's confidence, on the study's scale.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def confidence_accuracy_intervals(self, study: Texts = None, *, task: Texts = None, decision: Texts = None, confidence: float | Sequence[float] | None = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The accuracy of each decision at each level of confidence, with a 95% interval that allows for
        listeners, items and speakers.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            decision: `same` or `different`; in a lineup, `pick` or `absent`; in a triplet, `pick`.
            confidence: The listener's confidence, on the study's scale.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def confidence_by_condition(self, study: Texts = None, *, task: Texts = None, condition: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """How confident and how accurate listeners were in each condition.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            condition: The trial's stated condition, or else its truth.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def confidence_by_condition_intervals(self, study: Texts = None, *, task: Texts = None, condition: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """Accuracy, confidence and times in each condition, with 95% intervals that allow for listeners, items
        and speakers.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            condition: The trial's stated condition, or else its truth.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def corpora(self, corpus: Texts = None, *, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The corpora.

        Args:
            corpus: The corpus's name.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def decisions(self, study: Texts = None, *, task: Texts = None, listener: Texts = None, trial: Texts = None, condition: Texts = None, item: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """All tasks as scored rows: one for each response, or for each pair of recordings in a sort. Every
        listener statistic is an aggregate of these. Rows of excluded listeners have no values. Catch
        trials, which play one recording twice, have no rows.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            listener: The listener's key, unique within the study.
            trial: The trial's key, if it has one.
            condition: The trial's stated condition, or else its truth.
            item: What several trials share, such as a twin pair.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def exclusions(self, study: Texts = None, *, listener: Texts = None, task: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The exclusions in force.

        Args:
            study: The study's name.
            listener: The listener's key, unique within the study.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def human_machine_correlation(self, study: Texts = None, *, task: Texts = None, system: Texts = None, measure: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """Whether machines agree with listeners: a mean human measure against a system's score, one point a
        trial.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            system: The verification system's name.
            measure: `accuracy`, `same_rate`, `similarity`, `rating`, `confidence`, `rt_ms` or `listens`.
            subset: `all` trials, or only those whose truth is `same`, `different` or `spoof`. Lineups with
                and without the target have no `all`. Use only the responses that pass, as in
                `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def human_machine_correlation_intervals(self, study: Texts = None, *, task: Texts = None, system: Texts = None, measure: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The correlations of `human_machine_correlation`, with 95% intervals that allow for listeners, items
        and speakers.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            system: The verification system's name.
            measure: `accuracy`, `same_rate`, `similarity`, `rating`, `confidence`, `rt_ms` or `listens`.
            subset: `all` trials, or only those whose truth is `same`, `different` or `spoof`. Use only the
                responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def human_machine_points(self, study: Texts = None, *, task: Texts = None, system: Texts = None, measure: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The points behind `human_machine_correlation`, for a scatter plot.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            system: The verification system's name.
            measure: `accuracy`, `same_rate`, `similarity`, `rating`, `confidence`, `rt_ms` or `listens`.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def human_roc(self, study: Texts = None, *, task: Texts = None, measure: Texts = None, threshold: float | Sequence[float] | None = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The listeners' ROC, from single responses: the rates if every value from a threshold upwards meant
        same.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            measure: `rating` or `similarity`.
            threshold: The lowest value that is accepted. In a lineup, only picks are.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def item_accuracy(self, study: Texts = None, *, task: Texts = None, condition: Texts = None, item: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """Accuracy, confidence and times for each item, such as a twin pair, with 95% intervals over
        listeners.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            condition: The trial's stated condition, or else its truth.
            item: What several trials share, such as a twin pair.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def listener_agreement(self, study: Texts = None, *, task: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """How far listeners agree with each other, over the trials that two or more of them answered.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def listener_agreement_intervals(self, study: Texts = None, *, task: Texts = None, coefficient: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The coefficients of `listener_agreement`, with 95% intervals that allow for listeners, items and
        speakers.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            coefficient: The column of `listener_agreement`, such as `krippendorff_alpha` or `fleiss_kappa`.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def listener_performance(self, study: Texts = None, *, task: Texts = None, listener: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """Detection counts and rates for each listener who is not excluded.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            listener: The listener's key, unique within the study.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def listener_performance_intervals(self, study: Texts = None, *, task: Texts = None, listener: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The rates of `listener_performance`, with 95% intervals that allow for items and speakers.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            listener: The listener's key, unique within the study.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def listener_screening(self, study: Texts = None, *, task: Texts = None, listener: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """Listeners who may not have done the task in earnest. A flag excludes nobody.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            listener: The listener's key, unique within the study.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def listeners(self, study: Texts = None, *, listener: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The listeners, excluded ones too.

        Args:
            study: The study's name.
            listener: The listener's key, unique within the study.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def measurements(self, corpus: Texts = None, *, utterance: Texts = None, speaker: Texts = None, name: Texts = None, method: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """Numbers measured from, or supplied for, each utterance.

        Args:
            corpus: The corpus's name.
            utterance: The utterance's key, unique within the corpus.
            speaker: The speaker's key, if known.
            name: What was measured.
            method: How it was measured.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def models(self, model: Texts = None, *, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The embedding models.

        Args:
            model: The embedding model's name.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def odd_one_out_agreement(self, study: Texts = None, *, task: Texts = None, system: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """How often listeners picked the voice that a system finds odd: the one outside its best-scoring pair.
        It needs no truth, and a guess agrees one time in three.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            system: The verification system's name.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def placements(self, study: Texts = None, *, listener: Texts = None, trial: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """Where listeners who are not excluded placed each recording of a sort.

        Args:
            study: The study's name.
            listener: The listener's key, unique within the study.
            trial: The trial's key, if it has one.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def response_distribution(self, study: Texts = None, *, task: Texts = None, condition: Texts = None, measure: Texts = None, value: float | Sequence[float] | None = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """How often each confidence, similarity and rating was given, in each condition.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            condition: The trial's stated condition, or else its truth.
            measure: `confidence`, `similarity` or `rating`.
            value: The value on that scale.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def responses(self, study: Texts = None, *, task: Texts = None, listener: Texts = None, trial: Texts = None, condition: Texts = None, item: Texts = None, truth: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The responses of listeners who are not excluded, each with its trial. A sort's groups are in
        `placements`.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            listener: The listener's key, unique within the study.
            trial: The trial's key, if it has one.
            condition: The trial's stated condition, or else its truth.
            item: What several trials share, such as a twin pair.
            truth: `same`, `different` or `spoof`; for a lineup, whether the target is present or absent. A
                triplet is `same` where exactly two voices share a speaker. NULL if unknown.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def scores(self, study: Texts = None, *, system: Texts = None, stimulus_a: Texts = None, stimulus_b: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The stored scores, each for one ordered pair.

        Args:
            study: The study's name.
            system: The verification system's name.
            stimulus_a: The first stimulus.
            stimulus_b: The second stimulus.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def snapshot(self, *, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """One row that describes this file. Poll `generation` to notice a new one.

        Args:
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def sort_performance(self, study: Texts = None, *, task: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The mean scores of a study's sorts, with 95% intervals that allow for listeners, items and speakers.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def sort_scores(self, study: Texts = None, *, task: Texts = None, listener: Texts = None, trial: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """Each listener's sort, scored against the true speakers.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            listener: The listener's key, unique within the study.
            trial: The trial's key, if it has one.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def speaker_confidence(self, study: Texts = None, *, task: Texts = None, corpus: Texts = None, speaker: Texts = None, condition: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """How confident and how accurate listeners were about each speaker, in each condition.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            corpus: The corpus's name.
            speaker: The speaker's key, unique within the corpus.
            condition: The trial's stated condition, or else its truth.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def speaker_confidence_intervals(self, study: Texts = None, *, task: Texts = None, corpus: Texts = None, speaker: Texts = None, condition: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """Accuracy, confidence and times for each speaker and condition, with 95% intervals.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            corpus: The corpus's name.
            speaker: The speaker's key, unique within the corpus.
            condition: The trial's stated condition, or else its truth.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def speaker_difficulty(self, study: Texts = None, *, task: Texts = None, corpus: Texts = None, speaker: Texts = None, system: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """How hard each speaker is for listeners and for each system, on the same trials.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            corpus: The corpus's name.
            speaker: The speaker's key, unique within the corpus.
            system: The verification system's name.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def speaker_human_machine_correlation(self, study: Texts = None, *, task: Texts = None, corpus: Texts = None, speaker: Texts = None, system: Texts = None, measure: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """Whether machines agree with listeners, over each speaker's trials.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            corpus: The corpus's name.
            speaker: The speaker's key, unique within the corpus.
            system: The verification system's name.
            measure: `accuracy`, `same_rate`, `similarity`, `rating`, `confidence`, `rt_ms` or `listens`.
            subset: `all` trials, or only those whose truth is `same`, `different` or `spoof`. Lineups with
                and without the target have no `all`. Use only the responses that pass, as in
                `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def speaker_human_machine_correlation_intervals(self, study: Texts = None, *, task: Texts = None, corpus: Texts = None, speaker: Texts = None, system: Texts = None, measure: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The correlations of `speaker_human_machine_correlation`, with 95% intervals.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            corpus: The corpus's name.
            speaker: The speaker's key, unique within the corpus.
            system: The verification system's name.
            measure: `accuracy`, `same_rate`, `similarity`, `rating`, `confidence`, `rt_ms` or `listens`.
            subset: `all` trials, or only those whose truth is `same`, `different` or `spoof`. Use only the
                responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def speaker_measurements(self, corpus: Texts = None, *, speaker: Texts = None, name: Texts = None, method: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """Numbers supplied for each speaker.

        Args:
            corpus: The corpus's name.
            speaker: The speaker's key, unique within the corpus.
            name: What was measured.
            method: How it was measured.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def speaker_sensitivity(self, study: Texts = None, *, task: Texts = None, corpus: Texts = None, speaker: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """Whose voices listeners tell apart: detection counts and rates for each speaker.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            corpus: The corpus's name.
            speaker: The speaker's key, unique within the corpus.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def speaker_sensitivity_intervals(self, study: Texts = None, *, task: Texts = None, corpus: Texts = None, speaker: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The rates of `speaker_sensitivity`, with 95% intervals that allow for listeners, items and speakers.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            corpus: The corpus's name.
            speaker: The speaker's key, unique within the corpus.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def speaker_sort_performance(self, study: Texts = None, *, task: Texts = None, corpus: Texts = None, speaker: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The mean scores of the sorts that test each speaker or, without a target, that hold them.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            corpus: The corpus's name.
            speaker: The speaker's key, unique within the corpus.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def speakers(self, corpus: Texts = None, *, speaker: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The speakers.

        Args:
            corpus: The corpus's name.
            speaker: The speaker's key, unique within the corpus.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def studies(self, study: Texts = None, *, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The studies, with their scales and sizes.

        Args:
            study: The study's name.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def system_leaderboard(self, study: Texts = None, *, task: Texts = None, truth: Texts = None, system: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The systems of a study, ranked by how well they predict listeners among same-speaker pairs, and
        among different-speaker pairs. Each pair of recordings has the mean likeness of its answers, as
        `voice_likeness` defines it.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            truth: Whether the pairs are of the `same` speaker or of `different` ones. NULL for those where
                that is unknown.
            system: The verification system's name.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def system_performance(self, study: Texts = None, *, system: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """How well each system verifies speakers, over the study's bona fide trials that have a truth, and
        against spoofs.

        Args:
            study: The study's name.
            system: The verification system's name.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def systems(self, system: Texts = None, *, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The verification systems.

        Args:
            system: The verification system's name.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def task_performance(self, study: Texts = None, *, task: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """How well listeners did in each task, with chance and the rates adjusted for it.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def task_performance_intervals(self, study: Texts = None, *, task: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The rates of `task_performance`, with 95% intervals that allow for listeners, items and speakers.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def trial_disagreement(self, study: Texts = None, *, task: Texts = None, system: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The trials on which listeners and a system disagree, the most first. The two orders of a pair are
        one row.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            system: The verification system's name.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def trial_scores(self, study: Texts = None, *, system: Texts = None, task: Texts = None, truth: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The pairs behind `system_performance`: each pair trial as listed, and once each the further pairs of
        the other tasks, with each system's score.

        Args:
            study: The study's name.
            system: The verification system's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            truth: `same`, `different` or `spoof`; for a lineup, whether the target is present or absent. A
                triplet is `same` where exactly two voices share a speaker. NULL if unknown.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def trials(self, study: Texts = None, *, task: Texts = None, trial: Texts = None, condition: Texts = None, item: Texts = None, truth: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The trials, with the truth that follows from their speakers.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            trial: The trial's key, if it has one.
            condition: The trial's stated condition, or else its truth.
            item: What several trials share, such as a twin pair.
            truth: `same`, `different` or `spoof`; for a lineup, whether the target is present or absent. A
                triplet is `same` where exactly two voices share a speaker. NULL if unknown.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def utterances(self, corpus: Texts = None, *, utterance: Texts = None, speaker: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The utterances, with cut clips and enrolments.

        Args:
            corpus: The corpus's name.
            utterance: The utterance's key, unique within the corpus.
            speaker: The speaker's key, if known.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def voice_likeness(self, study: Texts = None, *, task: Texts = None, speaker_a: Texts = None, speaker_b: Texts = None, subset: Texts = None, group_by: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """How alike listeners found each two speakers, in any task. Each pair that was heard has one row.

        Args:
            study: The study's name.
            task: `same_different`, `lineup`, `sort` or `odd_one_out`.
            speaker_a: The speaker whose key sorts first.
            speaker_b: The other speaker.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def voice_twins(self, corpus: Texts = None, *, model: Texts = None, speaker_a: Texts = None, speaker_b: Texts = None, where: Texts = None, order_by: Texts = None) -> pl.DataFrame:
        """The voice twins that `earwitness twins` found: pairs of speakers who sound extremely alike to a
        model.

        Args:
            corpus: The corpus's name.
            model: The embedding model's name.
            speaker_a: The speaker whose key sorts first.
            speaker_b: The other speaker.
            where: Keep the rows that pass, as in `responses>=20` or `sex=f`.
            order_by: The columns to sort by. A minus before one sorts it downwards.
        """
    def closest_speakers(self, corpus: str, model: str, *, first: int = 100) -> pl.DataFrame:
        """A corpus's closest pairs of speakers.

        Args:
            corpus: The corpus's name.
            model: The embedding model's name.
            first: How many, from the nearest. At most 10,000.
        """
    def compare_groups(self, study: str, *, by: str = 'condition', measure: str = 'accuracy', method: str = 'cluster_robust', task: str | None = None, subset: Texts = None, group_by: Texts = None) -> GroupComparison:
        """Whether accuracy, or another measure, differs between conditions or other groups.

        Args:
            study: The study's name.
            by: What the groups are, such as `condition`, `task`, `listener.group` or `speaker.sex`.
            measure: `d_prime`, or one of `accuracy`, `same_rate`, `similarity`, `rating`, `confidence`,
                `rt_ms`, `listens`.
            method: `cluster_robust` allows for listeners, items and speakers. `welch`, `kruskal_wallis`
                (Gerlach et al. 2023) and `friedman` do not, and find too many differences where items
                differ.
            task: Only this task, one of `same_different`, `lineup`, `sort`, `odd_one_out`.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
        """
    def compare_systems(self, study: str, first: str, second: str, *, measure: str | None = None, task: str | None = None, subset: Texts = None, group_by: Texts = None) -> pl.DataFrame:
        """A test of whether one system tracks listeners better than another.

        Args:
            study: The study's name.
            first: One system.
            second: The other.
            measure: One of `accuracy`, `same_rate`, `similarity`, `rating`, `confidence`, `rt_ms`,
                `listens`. Default: `rating` where there is one, else `same_rate`.
            task: Only this task, one of `same_different`, `lineup`, `sort`, `odd_one_out`.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
        """
    def correlation_tests(self, study: str, *, system: str | None = None, measure: str | None = None, task: str | None = None, subset: Texts = None, group_by: Texts = None) -> pl.DataFrame:
        """p-values for the human-machine correlations, with the textbook's beside them.

        Args:
            study: The study's name.
            system: Only this system. Default: each that has scored the study.
            measure: Only one of `accuracy`, `same_rate`, `similarity`, `rating`, `confidence`, `rt_ms`,
                `listens`.
            task: Only this task, one of `same_different`, `lineup`, `sort`, `odd_one_out`.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
        """
    def det_points(self, study: str, system: str | None = None, *, points: int = 200, subset: Texts = None, group_by: Texts = None) -> pl.DataFrame:
        """Points of each system's DET curve.

        Args:
            study: The study's name.
            system: One system. Default: all the study's.
            points: The most points for each system, up to 10,000.
            subset: Use only the pairs that pass, as in `condition=VT|SS` or `speaker.sex=f`.
            group_by: Answer for each value of these fields, such as `condition` or `trial.language`.
        """
    def detection_metrics(self, study: str, system: str | None = None, *, p_target: float = 0.05, subset: Texts = None, group_by: Texts = None) -> pl.DataFrame:
        """EER, minDCF at any prior and Cllr, with spoofs apart.

        Args:
            study: The study's name.
            system: One system. Default: all the study's.
            p_target: The prior of a target trial.
            subset: Use only the pairs that pass, as in `condition=VT|SS` or `speaker.sex=f`.
            group_by: Answer for each value of these fields, such as `condition` or `trial.language`.
        """
    def discrimination(self, study: str, *, system: str | None = None, measure: str | None = None, task: str | None = None, subset: Texts = None, group_by: Texts = None) -> pl.DataFrame:
        """Human EER and AUC on pairs of voices, and each system's on the same trials.

        Args:
            study: The study's name.
            system: Only this system. Default: each that has scored the study.
            measure: `rating`, `similarity` or `same_rate`. Default: `rating` where there is one, else
                `similarity`.
            task: Only this task, one of `same_different`, `lineup`, `sort`, `odd_one_out`.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
        """
    def error_rate_intervals(self, study: str, system: str | None = None, *, by: str | None = None, threshold: float | None = None, subset: Texts = None, group_by: Texts = None) -> pl.DataFrame:
        """The EER and the error rates at a threshold, with intervals that allow for shared speakers.

        Where speakers are unknown, they allow for shared recordings. Those of the rates take the threshold
        as given.

        Args:
            study: The study's name.
            system: One system. Default: all the study's.
            by: Answer for the pairs whose speakers share their `sex`, `variety`, `age`, `age_band`,
                `corpus` or an attribute.
            threshold: The score from which a pair is accepted. Default: that of equal errors in the whole
                study.
            subset: Use only the pairs that pass, as in `condition=VT|SS` or `speaker.sex=f`.
            group_by: Answer for each value of these fields, such as `condition` or `trial.language`.
        """
    def group_error_rates(self, study: str, system: str | None = None, *, by: str = 'sex', threshold: float | None = None, subset: Texts = None, group_by: Texts = None) -> pl.DataFrame:
        """For each group of speakers, their own EER, and their errors at the whole study's threshold.

        Args:
            study: The study's name.
            system: One system. Default: all the study's.
            by: The speakers' `sex`, `variety`, `age`, `age_band`, `corpus` or an attribute.
            threshold: The score from which a pair is accepted. Default: that of equal errors in the whole
                study.
            subset: Use only the pairs that pass, as in `condition=VT|SS` or `speaker.sex=f`.
            group_by: Answer for each value of these fields, such as `condition` or `trial.language`.
        """
    def human_threshold(self, study: str, *, system: str | None = None, task: str | None = None, subset: Texts = None, group_by: Texts = None) -> pl.DataFrame:
        """The score at which listeners take a pair of voices for one speaker half the time.

        Args:
            study: The study's name.
            system: Only this system. Default: each that has scored the study.
            task: Only this task, one of `same_different`, `lineup`, `sort`, `odd_one_out`.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
        """
    def likeness_correlation(self, study: str, *, task: str | None = None, subset: Texts = None, other_study: str | None = None, other_task: str | None = None, other_subset: Texts = None) -> pl.DataFrame:
        """Correlates the likeness of speakers in two studies, two tasks or two groups of listeners.

        Speakers are matched by their corpus and key or, where the sides share no corpus, by their key.

        Args:
            study: The study's name.
            task: Only this task, one of `same_different`, `lineup`, `sort`, `odd_one_out`.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            other_study: The second study. Default: the same one.
            other_task: Only this task of the second study.
            other_subset: Use only these of its responses, as in `listener.group=trained`.
        """
    def linear_model(self, study: str, *, outcome: str = 'adjusted', factors: Texts = ('condition',), random: Texts = None, interactions: bool = True, obrien_sorts: bool = False, task: str | None = None, subset: Texts = None, group_by: Texts = None) -> MixedModel:
        """A `gaussian` regression on factors, with the random effects that the design calls for.

        Up to four effects of a unit are correlated. Beyond that, it gets a variance for each factor and one
        for their cells. Besides those of the largest unit, 2,500 effects are fitted, or fewer above 120,000
        responses. The largest terms past that are left out, and cluster-robust errors allow for them.

        Args:
            study: The study's name.
            outcome: `adjusted`, which is accuracy adjusted for chance, one of `accuracy`, `same_rate`,
                `similarity`, `rating`, `confidence`, `rt_ms`, `listens`, or `log(rt_ms)`.
            factors: The fixed factors: `response_type` (sensitivity or specificity) and any field of
                `groupBy`. Tasks are fitted apart unless `task` is one.
            random: The random intercepts, among `listener`, `trial`, `item`, `speaker`, `target`,
                `listener_cell`, `item_cell`. Default: each of the first five that the data can tell apart,
                with slopes for what varies within it.
            interactions: Whether to include all the factors' interactions.
            obrien_sorts: Score a sort as O'Brien does, in place of pair by pair.
            task: Only this task, one of `same_different`, `lineup`, `sort`, `odd_one_out`.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
        """
    def lineup_fairness(self, study: str, *, mock_witnesses: bool = False, subset: Texts = None, group_by: Texts = None) -> LineupFairness:
        """Whether each lineup's members are picked evenly by listeners who cannot have recognised one.

        Trials with the same target, members and suspect are one lineup, whatever their order and
        recordings. Where the voices are not identified, each trial is a lineup, and its positions are its
        members.

        Args:
            study: The study's name.
            mock_witnesses: The listeners never heard the target, so use every lineup, with any target as
                the suspect. Default: only target-absent lineups.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
        """
    def lineup_positions(self, study: str, *, subset: Texts = None, group_by: Texts = None) -> LineupPositions:
        """Whether a voice's position in a lineup changes how often it is picked.

        Args:
            study: The study's name.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
        """
    def lineup_roc(self, study: str, *, by: str | None = None, up_to: float | None = None, subset: Texts = None, group_by: Texts = None) -> LineupRoc:
        """Hits against false identifications at each confidence, with partial areas and tests between them.

        Args:
            study: The study's name.
            by: Draw a curve for each value of this field, such as `condition`.
            up_to: The false identification rate at which areas end. Default: the shortest curve's end.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
        """
    def listener_ranking(self, study: str, *, task: str | None = None, subset: Texts = None, group_by: Texts = None) -> pl.DataFrame:
        """Listeners ranked with shrinkage, to find super-recognisers.

        Args:
            study: The study's name.
            task: Only this task, one of `same_different`, `lineup`, `sort`, `odd_one_out`.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
        """
    def logistic_model(self, study: str, *, outcome: str = 'accuracy', factors: Texts = ('condition',), random: Texts = None, interactions: bool = True, task: str | None = None, subset: Texts = None, group_by: Texts = None) -> MixedModel:
        """A `logit` regression on factors, with the random effects that the design calls for.

        They are chosen as in `linear_model`, up to 1,500 effects, or fewer above 66,000 responses. A unit
        with under 2.5 responses a level is left out too. Coefficients are averages over whatever is left
        out.

        Args:
            study: The study's name.
            outcome: `accuracy` or `same_rate`.
            factors: The fixed factors: `response_type` (sensitivity or specificity) and any field of
                `groupBy`. Tasks are fitted apart unless `task` is one.
            random: The random intercepts, among `listener`, `trial`, `item`, `speaker`, `target`,
                `listener_cell`, `item_cell`. Default: each of the first five that the data can tell apart,
                with slopes for what varies within it.
            interactions: Whether to include all the factors' interactions.
            task: Only this task, one of `same_different`, `lineup`, `sort`, `odd_one_out`.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
        """
    def nearest_speakers(self, corpus: str, model: str, speaker: str, *, first: int = 10, same_sex: bool = False) -> pl.DataFrame:
        """The speakers nearest to one, who is the first of each pair.

        Args:
            corpus: The corpus's name.
            model: The embedding model's name.
            speaker: The speaker's key.
            first: How many, from the nearest. At most 10,000.
            same_sex: Only speakers of their sex.
        """
    def nearest_utterances(self, corpus: str, model: str, utterance: str, *, first: int = 10, other_speakers: bool = False) -> pl.DataFrame:
        """The utterances nearest to one.

        Args:
            corpus: The corpus's name.
            model: The embedding model's name.
            utterance: The utterance's key.
            first: How many, from the nearest. At most 10,000.
            other_speakers: Leave out its speaker's own.
        """
    def noise_ceiling(self, study: str, *, measure: str | None = None, seed: int = 0, task: str | None = None, subset: Texts = None, group_by: Texts = None) -> pl.DataFrame:
        """The noise ceiling of a human measure. Group by `truth` for those of the same and different subsets.

        Args:
            study: The study's name.
            measure: One of `accuracy`, `same_rate`, `similarity`, `rating`, `confidence`, `rt_ms`,
                `listens`. Default: `rating` where there is one, else `same_rate`.
            seed: The seed of the random halves.
            task: Only this task, one of `same_different`, `lineup`, `sort`, `odd_one_out`.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
        """
    def obrien_correlation(self, study: str, *, system: str | None = None, measure: str = 'accuracy', per_response: bool = False, task: str | None = None, subset: Texts = None, group_by: Texts = None) -> pl.DataFrame:
        """Correlations by O'Brien's rules. A lineup's or sort's score follows the answer, even a guess.

        Args:
            study: The study's name.
            system: Only this system. Default: each that has scored the study.
            measure: One of `accuracy`, `same_rate`, `similarity`, `rating`, `confidence`, `rt_ms`,
                `listens`.
            per_response: Make each response a point, and not each trial.
            task: Only this task, one of `same_different`, `lineup`, `sort`, `odd_one_out`.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
        """
    def obrien_model(self, study: str, *, task: str | None = None, subset: Texts = None, group_by: Texts = None) -> MixedModel:
        """The model of O'Brien et al. 2023: adjusted ~ task * speaker * response_type + (1 | listener).

        Args:
            study: The study's name.
            task: Only this task, one of `same_different`, `lineup`, `sort`, `odd_one_out`.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
        """
    def power(self, study: str, *, by: str = 'condition', measure: str = 'accuracy', pilot: str | None = None, difference: float | None = None, baseline: float | None = None, sd: float | None = None, shares: Texts = None, listeners: list[int] | None = None, copies: list[int] | None = None, task: str | None = None, subset: Texts = None) -> PowerAnalysis:
        """How many listeners and voices a design needs, for `compare_groups` to find a difference.

        The forecast is for two groups at the 5% level, with nobody excluded and every trial answered. All
        lists and copies together may have 100,000 decisions, and a larger pilot is thinned to about that
        many.

        The sources of variance are `speaker`, `item`, `trial`, `listener`, `listener_item` and the
        `residual`. All but `trial` and `residual` also have a `_slope`: how much the difference between the
        groups varies with them. Half of `speaker` is the first speaker's, such as a lineup's probe.

        Args:
            study: The study whose trials are the design. It needs no responses.
            by: What the two groups are, such as `condition`, `speaker.sex` or `listener.group`.
            measure: One of `accuracy`, `same_rate`, `similarity`, `rating`, `confidence`, `rt_ms`,
                `listens`.
            pilot: A study whose responses supply what is not stated.
            difference: The second group's mean less the first's.
            baseline: The first group's rate. Default: 0.75.
            sd: The SD of single responses, if they are no rate. Default: 1.
            shares: Sources' shares of the variance, as in `speaker=0.1`.
            listeners: The numbers of listeners to try.
            copies: The multiples of the design's voices to try.
            task: Only this task, one of `same_different`, `lineup`, `sort`, `odd_one_out`.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
        """
    def regression(self, study: str, formula: str, family: str = 'gaussian', *, task: str | None = None, subset: Texts = None, group_by: Texts = None) -> MixedModel:
        """A model with any covariates and random slopes, fitted as R's `lmer`, `glmer` and `clmm` do.

        A formula has `+`, `:`, `*`, `/`, `^2`, `-` and `0 +` as in R. `(1 + a || listener)` makes slopes
        uncorrelated, also between a factor's levels. `(1 | listener:a)` and `(1 | item / trial)` combine
        and nest units, and any variable can be one, as can `listener_cell` and `item_cell`: each listener
        or item in each combination of the predictors. Put a name that holds spaces or signs in backticks.

        The functions are `log`, `sqrt`, `abs`, `square`, `center`, `scale`, `factor`, which gives a number
        a level for each value, and `effect`, which codes two levels as −0.5 and +0.5. Levels are sorted,
        and the first is the reference. A response that lacks a variable is left out. A pair that names no
        target counts half for each of its speakers' levels. A sort's time, confidence and listens count
        once.

        A formula may have 4,000 characters, 64 terms and 40 random terms. A model may have 2,500
        coefficients (300 outside `gaussian`), 12 effects for each unit, 100 variances and correlations, and
        6,000 random effects besides those of its largest unit. An `ordinal` outcome may have 20 values.

        Args:
            study: The study's name.
            formula: In lme4's notation, such as `log(rt_ms) ~ condition * score + (1 + condition |
                listener)`.
            family: `gaussian`, `logit`, `probit` or `ordinal`.
            task: Only this task, one of `same_different`, `lineup`, `sort`, `odd_one_out`.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
        """
    def same_different_d_prime(self, study: str, *, model: str = 'differencing', subset: Texts = None, group_by: Texts = None) -> pl.DataFrame:
        """d′ for the same/different task, under the differencing or the independent-observation model.

        Args:
            study: The study's name.
            model: `differencing` or `independent_observation`.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
        """
    def speaker_distances(self, corpus: str, model: str, *, speakers: Texts = None) -> pl.DataFrame:
        """Every cell of a speaker-distance matrix. The diagonal holds each speaker's distance from themselves.

        Args:
            corpus: The corpus's name.
            model: The embedding model's name.
            speakers: Up to 300 keys. Default: the whole corpus.
        """
    def speaker_error_rates(self, study: str, system: str | None = None, *, threshold: float | None = None, subset: Texts = None, group_by: Texts = None) -> pl.DataFrame:
        """Each speaker's errors and mean scores. A pair counts for both its speakers, a spoof for the first.

        In the biometric zoo, a `dove` is very like themselves and unlike others, a `chameleon` is like
        both, a `phantom` like neither, and a `worm` unlike themselves and like others. A mean on the scale
        `lr` is geometric.

        Args:
            study: The study's name.
            system: One system. Default: all the study's.
            threshold: The score from which a pair is accepted. Default: that of equal errors in the whole
                study.
            subset: Use only the pairs that pass, as in `condition=VT|SS` or `speaker.sex=f`.
            group_by: Answer for each value of these fields, such as `condition` or `trial.language`.
        """
    def speaker_pair_scores(self, study: str, system: str | None = None, *, speakers: Texts = None, first: int = 1000, subset: Texts = None, group_by: Texts = None) -> pl.DataFrame:
        """The mean score of each pair of speakers that a study compares, for a heat map.

        Args:
            study: The study's name.
            system: One system. Default: all the study's.
            speakers: Only the pairs within these speakers.
            first: How many, from the most alike.
            subset: Use only the pairs that pass, as in `condition=VT|SS` or `speaker.sex=f`.
            group_by: Answer for each value of these fields, such as `condition` or `trial.language`.
        """
    def speaker_ranking(self, study: str, *, measure: str = 'sensitivity', task: str | None = None, subset: Texts = None, group_by: Texts = None) -> pl.DataFrame:
        """Speakers ranked by partially pooled rates, so that one lucky trial does not put a speaker first.

        Args:
            study: The study's name.
            measure: `sensitivity` or `specificity`.
            task: Only this task, one of `same_different`, `lineup`, `sort`, `odd_one_out`.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
        """
    def suspect_accuracy(self, study: str, *, cuts: list[float] | None = None, base_rate: float = 0.5, subset: Texts = None, group_by: Texts = None) -> pl.DataFrame:
        """The confidence-accuracy curve of suspect picks. Picks of foils are known errors, and play no part.

        Args:
            study: The study's name.
            cuts: The confidences at which a new band starts, as in [4, 8]. Default: each level, or thirds
                of a scale with more than 7.
            base_rate: The share of lineups that would hold the target.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
        """
    def system_roc(self, study: str, *, system: str | None = None, task: str | None = None, subset: Texts = None, group_by: Texts = None) -> pl.DataFrame:
        """Each system's ROC on the pairs that listeners answered, in up to 500 points, to draw beside theirs.

        Args:
            study: The study's name.
            system: Only this system. Default: each that has scored the study.
            task: Only this task, one of `same_different`, `lineup`, `sort`, `odd_one_out`.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
        """
    def tippett_points(self, study: str, system: str | None = None, *, points: int = 200, subset: Texts = None, group_by: Texts = None) -> pl.DataFrame:
        """Points of each system's Tippett plot.

        Args:
            study: The study's name.
            system: One system. Default: all the study's.
            points: The most points for each system, up to 10,000.
            subset: Use only the pairs that pass, as in `condition=VT|SS` or `speaker.sex=f`.
            group_by: Answer for each value of these fields, such as `condition` or `trial.language`.
        """
    def type_two_auc(self, study: str, *, task: str | None = None, subset: Texts = None, group_by: Texts = None) -> pl.DataFrame:
        """The area under the type-2 ROC: 0.5 if confidence says nothing of accuracy.

        Args:
            study: The study's name.
            task: Only this task, one of `same_different`, `lineup`, `sort`, `odd_one_out`.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
        """
    def voice_space(self, study: str, *, dimensions: int | None = None, task: str | None = None, subset: Texts = None, group_by: Texts = None) -> VoiceSpace:
        """Lays the voices out so that their distances predict listeners' answers, in any task.

        Pairs that nobody heard are left out of the fit. The number of dimensions is chosen on trials, or
        whole sorts, that were held out of it, and is 0 where the answers show no structure.

        Args:
            study: The study's name.
            dimensions: Use this many, up to 6. Default: as held-out answers choose.
            task: Only this task, one of `same_different`, `lineup`, `sort`, `odd_one_out`.
            subset: Use only the responses that pass, as in `listener.age>30` or `condition=VT|SS`.
            group_by: Answer for each value of these fields, such as `condition` or `listener.group`.
        """
