-- Every row of every source, through the reader of its format. Nothing is checked yet.

with

read_rows as (

    -- The columns that a reader may give.
    select
        null::varchar as source,
        null::varchar as format,
        null::varchar as file,
        null::bigint as row_number,
        null::bigint as source_row,
        null::boolean as is_selected,
        null::varchar as read_problem,
        map([]::varchar[], []::varchar[]) as columns_read,
        null::integer as declared_base,
        null::varchar as id_in_dataset,
        null::varchar as question,
        null::varchar as context,
        null::varchar[] as options,
        -- What read_options or split_question gives. It takes the place of `options`.
        null::struct(options varchar[], first_label varchar, stem varchar, key varchar) as listing,
        null::boolean as may_be_open,
        -- A row with no options is then open only if its answer is not like a label.
        null::boolean as may_lack_options,
        null::varchar as answer_key,
        null::varchar as second_answer_key,
        null::integer as answer_base,
        null::boolean as is_zero_an_answer,
        null::varchar as answer,
        null::varchar[] as other_answers,
        null::varchar as answer_explanation,
        null::varchar as subject,
        null::varchar as source_reasoning,
        null::varchar as problem
    where false

    {% for name, settings in target.sources.items() %}
        union all by name
        ({{ source_rows(name, settings) }})
    {% endfor %}

),

tidied as (

    select
        source,
        format,
        file,
        row_number,
        source_row,
        is_selected,
        columns_read,
        {{ tidy(if_shown('id_in_dataset')) }} as id_in_dataset,
        {{ tidy('coalesce(listing.stem, question)') }} as question,
        {{ tidy('context') }} as context,
        list_transform(
            if(listing is null, coalesce(options, []), listing.options),
            lambda text: {{ tidy('text') }}
        ) as options,
        listing.first_label,
        coalesce(may_be_open, false) as may_be_open,
        coalesce(may_lack_options, false) as may_lack_options,
        {{ tidy('answer_key') }} as answer_key,
        {{ tidy('second_answer_key') }} as second_answer_key,
        coalesce(declared_base, answer_base) as answer_base,
        coalesce(is_zero_an_answer, false) as is_zero_an_answer,
        {{ tidy('answer') }} as answer,
        list_transform(coalesce(other_answers, []), lambda text: {{ tidy('text') }})
            as other_answers,
        {{ tidy('listing.key') }} as listed_key,
        {{ tidy(if_shown('answer_explanation')) }} as answer_explanation,
        {{ tidy(if_shown('subject')) }} as subject,
        {{ tidy(if_shown('source_reasoning')) }} as source_reasoning,
        coalesce(read_problem, problem) as problem
    from read_rows

),

-- A question with fewer options than the file has columns leaves the last ones empty.
without_unused_options as (

    select * replace ({{ without_trailing_nulls('options') }} as options)
    from tidied

)

select * replace ({{ stem_of('question', 'options') }} as question)
from without_unused_options
