with

traces as (select * from {{ ref('traces') }}),

usable as (select * from {{ ref('int_usable_questions') }})

select traces.* exclude (correct, status, is_cut_off, error)
from traces
inner join usable using (question_id)
where correct and not is_cut_off and reasoning is not null
