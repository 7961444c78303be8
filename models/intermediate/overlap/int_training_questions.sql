-- depends_on: {{ ref('int_held_out_files') }}

with

questions as not materialized (select * from {{ ref('stg_questions') }}),

texts as not materialized (select * from {{ ref('int_question_texts') }}),

closest_overlaps as (

    select distinct on (question_id) * from {{ ref('int_benchmark_overlaps') }}
    order by question_id asc, overlap desc, held_out_question_id asc, held_out_source asc

),

-- The copy with the lowest rank stays: any --limit reaches it first.
copies as (

    select
        question_id,
        texts.source,
        texts.fingerprint,
        len(texts.options) > 0
        or len(string_split(texts.answer, ' ')) <= {{ var('short_answer_words') | int }}
            as is_answer_compared,
        if(is_answer_compared, texts.answer_key, null) as answer,
        row_number() over (
            partition by texts.fingerprint
            order by questions.sample_rank nulls last, texts.source, question_id
        ) as copy_number
    from texts
    left join questions using (question_id)
    where
        texts.is_training and not texts.is_second_reading
        and {{ var('drop_duplicates') | literal }}

),

firsts as (

    select * from copies
    where copy_number = 1

),

first_answers as (

    select distinct on (fingerprint) * from copies
    where answer is not null
    order by fingerprint, copy_number

),

-- The first copy with another answer.
dissenters as (

    select copies.*
    from copies
    inner join first_answers using (fingerprint)
    where copies.answer <> first_answers.answer
    qualify copies.copy_number = min(copies.copy_number) over (partition by fingerprint)

),

repeats as (

    select
        copies.question_id,
        if(dissenters.answer is null, 'duplicate', 'conflicting_answers') as failure,
        case
            when dissenters.answer is null
                then format('repeats {} of {} (100%)', firsts.question_id, firsts.source)
            when copies.answer = first_answers.answer
                then format('{} of {} answers otherwise', dissenters.question_id, dissenters.source)
            else
                format(
                    '{} of {} answers otherwise', first_answers.question_id, first_answers.source
                )
        end as detail
    from copies
    inner join firsts using (fingerprint)
    left join first_answers using (fingerprint)
    left join dissenters using (fingerprint)
    where copies.copy_number > 1 or dissenters.answer is not null

)

select
    questions.*,
    if(overlap is null, repeats.failure, 'benchmark_overlap') as failure,
    coalesce(
        format('matches {} of {} ({})', held_out_question_id, held_out_source, evidence),
        repeats.detail
    ) as detail
from questions
left join closest_overlaps using (question_id)
left join repeats using (question_id)
where questions.split = 'train'
