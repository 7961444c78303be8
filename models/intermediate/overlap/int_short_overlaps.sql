-- Edits that n-grams cannot show. A short stem says little by itself, so the options count too.

with

cores as not materialized (select * from {{ ref('int_question_cores') }}),

candidates as (select * from {{ ref('int_overlap_candidates') }}),

pairs as (

    select
        candidates.*,
        -- A context counts unless only one of the two was published with it.
        training.context is not null and held_out.context is not null as has_contexts,
        concat_ws(' ', if(has_contexts, training.context, null), training.stem) as training_text,
        concat_ws(' ', if(has_contexts, held_out.context, null), held_out.stem) as held_out_text,
        least(list_unique(training.options), list_unique(held_out.options)) as option_count,
        list_intersect(training.options, held_out.options) as shared_options,
        len(shared_options) as shared_option_count,
        -- An unknown answer may be any option that the two share.
        coalesce(
            training.answer = held_out.answer,
            list_contains(shared_options, coalesce(training.answer, held_out.answer)),
            option_count > 0
        ) as has_same_answer,
        option_count > 0 and not (training.has_telling_options and held_out.has_telling_options)
            as are_options_stock
    from candidates
    inner join cores as training on candidates.text_id = training.text_id
    inner join cores as held_out on candidates.held_out_id = held_out.text_id

),

compared as (

    select
        *,
        -- Beside the same telling options, a few words that one of the two adds do not count.
        case
            when option_count = 0 or shared_option_count < option_count or are_options_stock then 0
            else {{ var('overlap_extra_words') | int }}
        end as extra_words,
        {{ shared_word_share('training_text', 'held_out_text', 'extra_words') }} as word_share,
        case
            when are_options_stock then {{ var('boilerplate_overlap_threshold') | float }}
            else {{ var('short_overlap_threshold') | float }}
        end as threshold
    from pairs
    where has_same_answer and (option_count = 0 or 2 * shared_option_count > option_count)

)

select text_id, held_out_id, word_share, shared_option_count, option_count
from compared
where word_share >= threshold
