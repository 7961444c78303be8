-- The pairs worth comparing: they share n-grams, or a key that few held-out questions have.

with

cores as not materialized (

    select * replace (list_transform(options, lambda text: hash(text)) as options)
    from {{ ref('int_question_cores') }}

),

ngram_overlaps as (select * from {{ ref('int_ngram_overlaps') }}),

lookup_keys as not materialized (

    select
        text_id,
        is_training,
        fingerprint,
        unnest(list_concat(
            [hash(stem), hash(answer, options)],
            if(len(options) > 0, [hash(options)], []),
            -- All options but one, since there may be no answer to look up.
            list_transform(options, lambda text: xor(list_bit_xor(options), text)),
            list_transform(options, lambda text: hash(answer, text))
        )) as lookup_key
    from cores

),

held_out_keys as (

    select lookup_key, min(text_id) as held_out_id
    from lookup_keys
    where not is_training
    group by lookup_key, fingerprint
    qualify count(*) over (partition by lookup_key) <= {{ var('boilerplate_held_out_count') | int }}

)

select text_id, held_out_id
from lookup_keys
inner join held_out_keys using (lookup_key)
where is_training

union

select text_id, held_out_id from ngram_overlaps
