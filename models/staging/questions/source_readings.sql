-- depends_on: {{ ref('rejected_rows') }}
{{ config(announce='summary') }}
{% set max_share = var('max_rejected_share') | float %}

with

question_rows as not materialized (select * from {{ ref('base_question_rows') }}),

checks as (select * from {{ ref('base_question_checks') }}),

file_columns as (

    select distinct
        source,
        unnest(map_keys(columns_read)) as column_name,
        unnest(map_values(columns_read)) as field
    from question_rows

),

fields as (

    select
        source,
        field,
        list(column_name order by column_name) as names
    from file_columns
    group by source, field

),

layouts as (

    select
        source,
        map_from_entries(list((field, names) order by field) filter (field is not null))
            as columns_read,
        coalesce(any_value(names) filter (field is null), []) as columns_left
    from fields
    group by source

),

counts as (

    select
        source,
        count(gold_position) filter (reason is null) as choice_rows,
        count(*) filter (reason is null and gold_position is null) as open_rows,
        count(reason) as rejected_rows,
        -- A benchmark that is published without answers is still held out.
        count(reason) filter (
            reason <> 'the answer is missing'
            or {{ source_setting('split', 'source') }}::varchar = 'train'
        ) as faulty_rows,
        histogram({{ option_letter('gold_position') }}) filter (reason is null) as gold_letters,
        arg_min(format('row {} of {}: {}', row_number, file, reason), source_row)
        filter (reason is not null) as first_rejection,
        min(source_row) filter (reason is null) as source_row,
        arg_min(gold_position, source_row) filter (reason is null) as example_gold
    from checks
    group by source

),

examples as (

    select
        source,
        concat_ws(
            ' | ',
            left(context, 80),
            if(length(question) > 160, question[:80] || '...' || question[-80:], question),
            nullif(array_to_string([
                {{ option_letter('place') }} || ': ' || left(text, 30) for text, place in options
            ], ', '), ''),
            'gold ' || coalesce({{ option_letter('example_gold') }}, left(answer, 80))
        ) as example
    from question_rows
    inner join counts using (source, source_row)

)

select
    source,
    columns_read,
    columns_left,
    choice_rows,
    open_rows,
    rejected_rows,
    gold_letters,
    example,
    concat_ws(
        chr(10) || '  ',
        format(
            'Source {}: {:,} choice, {:,} open, {:,} rejected',
            source, choice_rows, open_rows, rejected_rows
        ),
        'read: ' || array_to_string([
            pair.key || ' from ' || array_to_string(pair.value, ', ')
            for pair in map_entries(columns_read)
        ], '; '),
        'left: ' || nullif(array_to_string(columns_left, ', '), ''),
        'gold letters: ' || array_to_string([
            format('{} {:,}', pair.key, pair.value) for pair in map_entries(gold_letters)
        ], ', '),
        'example: ' || regexp_replace(example, '\s+', ' ', 'g'),
        'first rejected: ' || first_rejection
    ) as summary
from counts
left join layouts using (source)
left join examples using (source)
-- One or two bad rows among a few good ones say little about the reading.
where if(
        faulty_rows > {{ max_share }} * (choice_rows + open_rows + rejected_rows)
        and (faulty_rows > 2 or example is null),
        error(concat(
            format('Most rows of source ''{}'' are rejected: see rejected_rows. ', source),
            'Check its `format` and `columns`, or raise the variable max_rejected_share.',
            if(
                contains(first_rejection, 'the options are missing'),
                ' If it has no column ''options'', name theirs, as in options: [first, second], '
                || 'or write options: [] for open questions.',
                ''
            ),
            chr(10),
            summary
        )),
        true
    )
order by source
