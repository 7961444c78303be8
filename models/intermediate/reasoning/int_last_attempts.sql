{{ config(per='question_id') }}

with

chains as (select * from {{ every_attempt('int_chains') }}),

verdicts as (select * from {{ every_attempt('int_verdicts') }}),

-- A later attempt that got no chain does not hide the chain before it.
last_verdicts as (

    select *
    from verdicts
    qualify row_number() over (partition by question_id order by has_chain desc, attempt desc) = 1

)

select
    last_verdicts.*,
    chains.* exclude (question_id, attempt, failure, detail)
from last_verdicts
inner join chains using (question_id, attempt)
