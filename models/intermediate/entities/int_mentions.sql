{{ config(per='question_id') }}
{% set generic_mentions = var('generic_mentions') | map('lower') | list %}

with

extractions as (select * from {{ ref('int_extractions') }} where failure is null),

questions as (select * from {{ ref('stg_question_contents') }}),

entities as (

    select
        question_id,
        unnest(entities) as entity,
        generate_subscripts(entities, 1) as position
    from extractions

),

examined as (

    select
        question_id,
        position,
        entity.*,
        lower(entity.mention) as name,
        entity.side = 'question' and text_denies(question, entity.mention) as is_denied_by_text,
        contains(lower(question), name) as is_in_question,
        contains(lower(concat(answer, ' ', answer_explanation)), name) as is_in_answer
    from entities
    inner join questions using (question_id)

),

usable as (

    select *
    from examined
    where
        -- The LLM sees both sides, and may list a name under the side that does not have it.
        (is_in_question = is_in_answer or is_in_question = (side = 'question'))
        and not list_contains({{ generic_mentions | literal }}::varchar[], name)
        and not ({{ var('skip_denied_findings') | literal }} and (is_denied or is_denied_by_text))

)

select
    question_id,
    side,
    mention,
    mention_type
from usable
qualify
    row_number() over (partition by question_id, side order by position)
    <= if(side = 'question', {{ var('max_question_mentions') }}, {{ var('max_answer_mentions') }})
