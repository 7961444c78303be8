-- Each question without the instruction, heading or sign-off that its source wraps it in.

with

texts as not materialized (
    select * from {{ ref('int_question_texts') }}
    where {{ var('drop_benchmark_overlap') | literal }}
),

source_sizes as (select source, count(distinct question_id) as size from texts group by source),

sentences as (

    select
        source,
        -- Copies of one leaked question have one answer, so they are not taken for a wrapping.
        hash(if(is_training and has_telling_answer, answer, fingerprint)) as variant,
        unnest(list_distinct(
            list_transform(context || stem, lambda sentence: {{ sentence_key('sentence') }})
        )) as sentence_key
    from texts
    where not is_second_reading

),

frequent as (

    select source, sentence_key
    from sentences
    inner join source_sizes using (source)
    group by source, sentence_key, size
    having count(*) >= size * {{ var('wrapping_share') | float }}

),

wrappings as (

    select sentence_key
    from sentences
    inner join frequent using (source, sentence_key)
    group by source, sentence_key
    having count(distinct variant) > {{ var('boilerplate_held_out_count') | int }}

),

wrapping as (select coalesce(list(sentence_key), []) as sentence_keys from wrappings),

-- Options that many questions have, such as the four heart valves, are no sign of a repeat.
stock_options as (

    select options from texts
    where has_telling_options
    group by options
    having count(distinct answer) > 1
        and count(distinct fingerprint) > {{ var('boilerplate_held_out_count') | int }}

)

select
    text_id,
    question_id,
    source,
    is_training,
    nullif({{ unwrapped('context', 'sentence_keys') }}, '') as context,
    coalesce({{ unwrapped('stem', 'sentence_keys') }}, '') as stem,
    options,
    has_telling_options and stock_options.options is null as has_telling_options,
    answer,
    has_telling_answer,
    fingerprint
from texts
cross join wrapping
left join stock_options using (options)
