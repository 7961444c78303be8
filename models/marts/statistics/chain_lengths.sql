with

kept as (select distinct question_id, true as is_kept from {{ ref('medreason') }}),

chains as (

    select
        dataset_name as source,
        coalesce(is_kept, false) as is_kept,
        replace(replace(replace(reasoning, chr(10), ' '), chr(13), ' '), chr(9), ' ') as spaced,
        len([word for word in string_split(spaced, ' ') if word <> '']) as words
    from {{ ref('medreason_unfiltered') }}
    left join kept using (question_id)

)

select
    source,
    is_kept,
    words,
    count(*) as chains
from chains
group by source, is_kept, words
order by source, is_kept, words
