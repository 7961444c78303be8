-- Held-out stems that stand whole inside a training question. The less a stem says by itself, the
-- more else must agree: "Which of the following is true?" stands in many unrelated questions.
{% set long_words = var('overlap_min_ngrams') | int + var('overlap_ngram_words') | int - 1 %}

with

texts as not materialized (select * from {{ ref('int_question_texts') }}),

cores as not materialized (select * from {{ ref('int_question_cores') }}),

occurrences as materialized (

    select
        text_id,
        answer_key,
        unnest(held_out_stems_in(context || stem || options), recursive := true)  -- noqa: AL03
    from texts
    where is_training and exists (select 1 from cores where not cores.is_training)

),

-- A stem with many answers is a phrase of many questions, in whatever language.
common_stems as (

    select stem from occurrences
    group by stem
    having count(distinct answer_key) > {{ var('boilerplate_held_out_count') | int }}

),

pairs as (

    select
        occurrences.text_id,
        held_out.text_id as held_out_id,
        telling_count,
        edge_count,
        edge_count = 2 as is_sentence,
        common_stems.stem is not null as is_common,
        len(string_split(held_out.stem, ' ')) as word_count,
        replace(held_out.stem, ' ', '') = replace(concat(training.context, training.stem), ' ', '')
            as is_whole,
        training.options = [] or held_out.options = [] as is_one_open,
        replace(
            array_to_string(texts.context || texts.stem || texts.options, ' '), held_out.stem, ''
        ) as other_words,
        -- NULL if it has none.
        {{ has_words('other_words', 'held_out.context') }} as has_context,
        training.answer = held_out.answer as has_same_answer,
        (held_out.has_telling_answer or is_one_open and telling_count > 1)
        and {{ has_words('training.answer', 'held_out.answer') }} as has_answer,
        len(string_split(held_out.answer, ' ')) > 5 as is_answer_long,
        len(list_filter(held_out.options, lambda text: {{ has_words('other_words', 'text') }}))
            as found_option_count,
        -- A benchmark may keep a question and its answer and replace the wrong options.
        (held_out.has_telling_options or is_whole or is_sentence and telling_count > 0) and (
            2 * found_option_count > len(held_out.options)
            or has_same_answer and found_option_count > 1
        ) as has_options
    from occurrences
    inner join cores as held_out on occurrences.stem = held_out.stem and not held_out.is_training
    inner join cores as training on occurrences.text_id = training.text_id
    inner join texts on occurrences.text_id = texts.text_id
    left join common_stems on occurrences.stem = common_stems.stem

),

judged as (

    select
        text_id,
        held_out_id,
        case
            when has_context then 'stem and context'
            when not has_context and not is_whole and (is_common or telling_count < 5) then null
            when has_options then 'stem and options'
            when has_answer and (telling_count > 0 or is_answer_long) then 'stem and answer'
            when word_count >= {{ long_words }} and telling_count >= 4 and not is_common then 'stem'
            when is_sentence and has_same_answer and (is_one_open or telling_count > 0)
                then 'stem and answer'
            -- The same short stem with other options is another question.
            when not is_one_open then null
            when is_whole then 'stem'
            when is_common or telling_count = 0 then null
            when telling_count + edge_count >= 4 or is_sentence and word_count > 1 then 'stem'
        end as what
    from pairs

)

select * from judged
where what is not null
