-- Questions in the form in which they are compared.

with

questions as (select * from {{ ref('base_questions') }}),

question_rows as (select * from {{ ref('base_question_rows') }}),

checks as (select * from {{ ref('base_question_checks') }}),

-- A benchmark question is no less held out for having a faulty answer.
rejected_held_out as (

    select
        format('rejected row {} of {}', checks.row_number, checks.file) as question_id,
        source,
        question,
        context,
        coalesce(options, []) as options
    from checks
    inner join question_rows using (source, source_row)
    where
        reason is not null and question is not null and not is_too_long
        and {{ source_setting('split', 'source') }}::varchar <> 'train'

),

all_questions as (

    select question_id, source, question, context, options, answer, split = 'train' as is_training
    from questions

    union all by name

    select *, false as is_training
    from rejected_held_out

),

plain as materialized (

    select
        question_id,
        source,
        is_training,
        question_readings(context, question, options, answer) as readings
    from all_questions
    -- With nothing to train on, there is nothing to compare.
    where {{ ('train' in target.sources.values() | map(attribute='split')) | literal }}

)

select
    question_id,
    source,
    is_training,
    generate_subscripts(readings, 1) = 2 as is_second_reading,
    unnest(readings, max_depth := 2),  -- noqa: AL03
    hash(source || question_id, generate_subscripts(readings, 1)) as text_id
from plain
