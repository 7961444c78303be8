{{ config(per='question_id') }}

with

entities as (select * from {{ ref('int_entities') }}),

failures as (select question_id from entities where failure is not null),

linked as (

    select distinct
        question_id,
        side,
        node_index,
        lower({{ shown_name('node_name') }}) as concept
    from entities
    anti join failures using (question_id)
    where node_index is not null

)

-- A node, or its namesake under another type, explains nothing about itself.
select
    question_id,
    starts.node_index as source_index,
    ends.node_index as target_index
from linked as starts
inner join linked as ends using (question_id)
where starts.side = 'question' and ends.side = 'answer' and starts.concept <> ends.concept
