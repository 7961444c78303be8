-- Every held-out question that a training question repeats, in its own words or in others.

with

texts as not materialized (select * from {{ ref('int_question_texts') }}),

rewrites as (

    select
        training.question_id,
        held_out.question_id as held_out_question_id,
        held_out.source as held_out_source,
        max(score) as overlap,
        format('a rewrite, with a score of {:.2f}', overlap) as evidence
    from {{ ref('int_rewrites') }} as matches
    inner join texts as training on matches.text_id = training.text_id
    inner join texts as held_out on matches.held_out_id = held_out.text_id
    group by training.question_id, held_out.question_id, held_out.source

)

select * from {{ ref('int_copies') }}

union all

select * from rewrites
