-- Every held-out question whose own words a training question repeats.

with

texts as not materialized (select * from {{ ref('int_question_texts') }}),

ngram_overlaps as (select * from {{ ref('int_ngram_overlaps') }}),

short_overlaps as (select * from {{ ref('int_short_overlaps') }}),

contained_overlaps as (select * from {{ ref('int_contained_overlaps') }}),

-- Only one of several equal held-out texts was compared, and its matches go for them all.
held_out as (

    select
        question_id,
        source,
        text_id,
        fingerprint,
        md5_number(to_json([context, stem])) as wording
    from texts
    where not is_training

),

matches as (

    -- So much shared wording makes the same question, whatever its options.
    select
        ngram_overlaps.text_id,
        copies.question_id as held_out_question_id,
        copies.source as held_out_source,
        greatest(share, whole_share) as overlap,
        format('{:.0f}% of word {}-grams', 100 * overlap, {{ var('overlap_ngram_words') | int }})
            as evidence
    from ngram_overlaps
    inner join held_out as compared on ngram_overlaps.held_out_id = compared.text_id
    inner join held_out as copies on compared.wording = copies.wording
    where
        share >= {{ var('overlap_threshold') | float }}
        and shared_count >= {{ var('overlap_min_ngrams') | int }}
        or whole_share >= {{ var('boilerplate_overlap_threshold') | float }}
        and ngram_count >= {{ var('overlap_min_ngrams') | int }}

    union all

    select
        short_overlaps.text_id,
        copies.question_id as held_out_question_id,
        copies.source as held_out_source,
        word_share as overlap,
        format('{:.0f}% of words', 100 * word_share)
        || if(option_count > 0, format(', {} options', shared_option_count), '') as evidence
    from short_overlaps
    inner join held_out as compared on short_overlaps.held_out_id = compared.text_id
    inner join held_out as copies on compared.fingerprint = copies.fingerprint

    union all

    select
        contained_overlaps.text_id,
        held_out.question_id as held_out_question_id,
        held_out.source as held_out_source,
        1 as overlap,
        'holds its ' || what as evidence
    from contained_overlaps
    inner join held_out on contained_overlaps.held_out_id = held_out.text_id

)

select distinct on (training.question_id, matches.held_out_question_id, matches.held_out_source)
    training.question_id,
    matches.held_out_question_id,
    matches.held_out_source,
    matches.overlap,
    matches.evidence
from matches
inner join texts as training on matches.text_id = training.text_id
order by
    training.question_id asc, matches.held_out_question_id asc, matches.held_out_source asc,
    matches.overlap desc, matches.evidence asc
