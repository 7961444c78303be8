-- The ways in which each answer of a row names an option. It may be a text, a letter or a number,
-- and the "A" of a question on blood groups could be either: the rest of its column decides.

with

question_rows as (select * from {{ ref('base_question_rows') }}),

answers as (

    select
        source,
        file,
        source_row,
        answer_base,
        is_zero_an_answer,
        first_label,
        options,
        unnest([answer_key, second_answer_key, listed_key, answer] || other_answers) as written,
        unnest(range(4 + len(other_answers))) as answer_column
    from question_rows
    where len(options) > 0 and problem is null

),

labelled as (

    select
        *,
        answer_column < 3 as is_key_column,
        read_answer(written, first_label) as label
    from answers
    where written is not null

),

readings as (

    select
        * exclude (options, label),
        len(options) as option_count,
        case
            when list_contains(options, written) then list_position(options, written)
            when label is null or label.rest is not null or not is_key_column
                then {{ loose_position('options', 'written') }}
        end as text_position,
        coalesce(label.position, label.number) as stated,
        -- In "B. Aspirin", the text must be that of option B.
        case
            when stated not between 0 and option_count then null
            when label.rest is null then label.position
            when {{ loosely('label.rest') }} = {{ loosely('options[stated]') }} then stated
        end as label_position,
        if(label.rest is null and stated between 0 and option_count, label.number, null) as number
    from labelled

),

habits as (

    select
        *,
        label_position is not null or number is not null as may_be_key,
        count_if(text_position is not null and if(is_key_column, stated is null, not may_be_key))
            over same_column as only_text_count,
        count_if(text_position is null) over same_kind as only_key_count,
        count(text_position) over same_kind as either_count
    from readings
    window
        same_column as (partition by source, file, answer_column),
        same_kind as (
            partition by source, file, answer_column, label_position is null, number is null
        )

),

decided as (

    select
        *,
        case
            when is_key_column and stated is not null and only_text_count = 0 then 'key'
            when is_key_column and stated is not null and text_position is null then 'key'
            when not may_be_key then 'text'
            when label_position is not null and text_position is null then 'key'
            when only_text_count = 0 and only_key_count >= either_count then 'key'
            when only_key_count = 0 and only_text_count > 0 or text_position is null then 'text'
            else 'either'
        end as reading
    from habits

)

select
    source,
    file,
    source_row,
    answer_column,
    left(written, 80) as written,
    answer_base,
    is_zero_an_answer,
    first_label,
    option_count,
    reading,
    if(reading = 'key', null, text_position) as text_position,
    if(reading = 'text', null, label_position) as label_position,
    if(reading = 'text', null, number) as number
from decided
