-- The held-out question that a training question comes closest to saying in other words.

with

gists as not materialized (select * from {{ ref('int_question_gists') }}),

-- A question that is known to be a repeat need not be embedded.
unmatched as materialized (

    select * from gists
    where
        is_training
        and question_id not in (select copies.question_id from {{ ref('int_copies') }} as copies)

),

closest as materialized (

    select
        text_id,
        rewritten_question(
            stem,
            options,
            answer,
            {{ var('rewrite_model') | literal }},
            {{ var('rewrite_threshold') | float }}
        ) as rewritten
    from unmatched

)

select closest.text_id, held_out.text_id as held_out_id, rewritten.score
from closest
inner join gists as held_out on rewritten.gist_id = held_out.gist_id and not held_out.is_training
