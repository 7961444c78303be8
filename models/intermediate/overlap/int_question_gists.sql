-- What the search for rewrites reads of each held-out question, and of each within the limits.

with

cores as (select * from {{ ref('int_question_cores') }}),

taken as (select question_id from {{ ref('stg_questions') }}),

gists as (

    select
        text_id,
        question_id,
        source,
        is_training,
        concat_ws(' ', context, stem) as stem,
        if(has_telling_options, array_to_string(options, ' '), '') as options,
        coalesce(answer, '') as answer
    from cores
    where
        {{ var('drop_rewrites') | literal }}
        and (not is_training or question_id in (select taken.question_id from taken))

)

select *, md5(to_json([stem, options, answer])) as gist_id
from gists
-- The model cannot read other scripts, whose letters take several bytes.
where strlen(stem) < 1.2 * length(stem)
