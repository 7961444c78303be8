-- Whether a column numbers its options from 0 or from 1. A wrong guess would shift every gold
-- answer, so the build stops unless the file or the profile tells.

with

answer_keys as (select * from {{ ref('base_answer_keys') }}),

-- The option that a row also names by a letter or a text.
witnesses as (

    select
        source,
        source_row,
        min(coalesce(label_position, text_position)) as named
    from answer_keys
    where reading <> 'either'
    group by source, source_row

),

counts as (

    select
        source,
        file,
        answer_column,
        max(answer_base) as stated_base,
        max(option_count) as highest,
        count_if(number = 0) as zero_count,
        count_if(number = option_count) as last_count,
        sum(1 / option_count) as expected_count,
        bool_or(is_zero_an_answer) as is_zero_an_answer,
        case
            when count_if(named = number + 1) > count(named) / 2 then 0
            when count_if(named = number) > count(named) / 2 then 1
        end as witnessed_base,
        case
            when bool_and(first_label is not distinct from '0') then 0
            when bool_and(first_label is not distinct from '1') and zero_count = 0 then 1
        end as label_base
    from answer_keys
    left join witnesses using (source, source_row)
    where reading = 'key' and number is not null
    group by source, file, answer_column

),

evidence as (

    select
        *,
        -- A 0 may also mean "not marked". It takes enough rows, with about their share of zeros.
        case
            when last_count > zero_count then 1
            when zero_count > last_count
                and (is_zero_an_answer or expected_count >= 4 and zero_count >= expected_count / 2)
                then 0
        end as likely_base,
        format('source ''{}'': the answers in {}', source, file) as subject,
        format('{} of them are 0 and {} are {}', zero_count, last_count, highest) as tally
    from counts

)

select
    source,
    file,
    answer_column,
    case
        when stated_base <> likely_base
            then error(format(
                    '{} seem to count from {}, not from {}: {}. '
                    || 'Set the source''s `answer_base`, or correct the file.',
                    subject, likely_base, stated_base, tally
                ))
        else coalesce(
                stated_base,
                witnessed_base,
                if(least(zero_count, last_count) = 0, likely_base, null),
                label_base,
                error(format(
                    '{} could count from 0 or from 1: {}. '
                    || 'Set the source''s `answer_base` to the number of the first option, 0 or 1.',
                    subject, tally
                ))
            )
    end as answer_base
from evidence
