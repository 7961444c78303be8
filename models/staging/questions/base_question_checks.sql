-- The gold option of each selected row, or the first reason why the row cannot be used.
{% set max_question = var('max_source_question_characters') | int %}
{% set max_answer = var('max_source_answer_characters') | int %}

with

question_rows as not materialized (select * from {{ ref('base_question_rows') }}),

answer_keys as (select * exclude (answer_base) from {{ ref('base_answer_keys') }}),

answer_bases as (select * from {{ ref('base_answer_bases') }}),

-- An answer names two options if it may be a text or a key, or if its base is not known.
named as (

    select
        source,
        source_row,
        answer_column,
        written,
        list_distinct([
            text_position,
            label_position,
            number + 1 - coalesce(answer_base, 0),
            number + 1 - coalesce(answer_base, 1)
        ]) as positions
    from answer_keys
    left join answer_bases using (source, file, answer_column)

),

-- `golds` are the options that every answer of the row names.
agreed as (

    select
        source,
        source_row,
        list(written order by answer_column) as answers,
        arg_min(written, answer_column) filter (len(positions) = 0) as stray_answer,
        {{ shared_items('list(positions)') }} as golds
    from named
    group by source, source_row

),

-- A number such as 4 is a label where most answers of the file are like labels.
labels as (

    select
        source,
        source_row,
        if(len(options) = 0, label_kind(left(answer, 300)), null) as kind,
        kind is not null or answer similar to '\d' as may_be_label,
        avg(may_be_label::integer) over (partition by source, file) as label_share,
        kind = 'letter' or kind = 'count' and label_share > 0.5 as is_label
    from question_rows
    where may_lack_options and answer is not null

),

measured as (

    select
        question_rows.*,
        answers,
        stray_answer,
        golds,
        is_label,
        list_min(golds) as gold,
        len(options) = 0 as is_open,
        list_bool_or([{{ loosely('other') }} <> {{ loosely('answer') }} for other in other_answers])
            as has_other_answer,
        length(concat(question, context, array_to_string(options, ''))) as question_length,
        list_filter(
            [question, context, answer_key, answer] || coalesce(options, []),
            lambda text: contains(text, {{ unshown_mark() }})
        )[1] as unshown,
        coalesce(answers[1], left(coalesce(answer_key, answer), 80)) as written
    from question_rows
    left join agreed using (source, source_row)
    left join labels using (source, source_row)
    where is_selected

)

select
    source,
    source_row,
    file,
    row_number,
    id_in_dataset,
    gold as gold_position,
    question_length > {{ max_question }} as is_too_long,
    case
        when problem is not null then problem
        when question is null or {{ is_lost_value('question') }} then 'the question is empty'
        when unshown is not null
            then 'a cell holds ' || split_part(unshown, {{ unshown_mark() }}, 2)
        when is_too_long
            then 'the question is too long: max_source_question_characters is {{ max_question }}'
        when length(concat(answer, answer_explanation)) > {{ max_answer }}
            then 'the answer is too long: max_source_answer_characters is {{ max_answer }}'
        when written is null or answer_key = '-1' then 'the answer is missing'
        when options is null then 'the options cannot be read'
        when is_open and (not may_be_open or answer_key is not null) then 'the options are missing'
        when is_open and is_label
            then format('the answer ''{}'' is a label, but the options are missing', written)
        when is_open and {{ is_lost_value('answer') }} then 'the answer is missing'
        when is_open and answer similar to 'NA|(?i:n/a|null|tbd|todo)|[-?]+'
            then 'the answer is missing'
        when is_open and may_lack_options and left(answer, 2) in ('["', '{"', '[{', '[[', '[]')
            then 'the answer is a list or an object, not a text'
        when is_open and has_other_answer
            then format('the answer ''{}'' contradicts a second one: set `columns`', written)
        when is_open and may_lack_options and {{ refers_to_options('answer') }}
            then format('the answer ''{}'' names an option, but the options are missing', written)
        when is_open and may_lack_options and ({{ shows_answer('question', 'context', 'answer') }})
            then 'the question lists or states its answer, but the options are missing'
        when is_open then null
        when len(options) not between 2 and 26
            then format('a question takes 2 to 26 options, and this has {}', len(options))
        when list_count(options) < len(options)
            then format('option {} is empty', {{ option_letter('list_position(options, null)') }})
        when stray_answer is not null and (stray_answer = written or answer_key is null)
            or gold not between 1 and len(options)
            then format(
                    'the answer ''{}'' names none of the {} options',
                    coalesce(stray_answer, written), len(options)
                )
        when gold is null
            then format('the answer ''{}'' contradicts its text or second key', written)
                || concat(': ', array_to_string(answers[2:], ', '))
        when len(golds) > 1
            then format('the answer ''{}'' is an option''s text and also a key', written)
                || ': put letters in a column named answer_letter'
        when {{ is_lost_value('options[gold]') }}
            then format('the gold option is ''{}''', options[gold])
        when len(list_filter(options, lambda text: {{ is_same('text', 'options[gold]') }})) > 1
            then format('another option repeats the gold option ''{}''', left(options[gold], 80))
        when {{ states_key('question', 'options', 'gold') }} then 'the question states its answer'
        when may_lack_options and [o for o in options if {{ is_ticked('o') }}] = [options[gold]]
            then 'the gold option is marked as such'
        when contains(question, options[1]) and contains(question, options[2])
            then if(
                    list_sort(inline_options(question)) = list_sort(options),
                    'the question lists its options in another order',
                    null
                )
    end as reason
from measured
