{{ config(per='question_id') }}

with

candidates as (select * from {{ ref('int_candidate_paths') }}),

prunings as (select * from {{ ref('int_prunings') }}),

texts as (select * from {{ ref('int_path_texts') }}),

failures as (select question_id from prunings where failure is not null),

-- The LLM's order, or the offered order where it was not asked.
chosen as (

    select
        candidates.*,
        if(kept is null, path_number, list_position(kept, path_number)) as preference
    from candidates
    anti join failures using (question_id)
    left join prunings using (question_id, part)
    where preference is not null

),

best_of_each_pair as (

    select *
    from chosen
    qualify
        row_number() over (partition by question_id, source_index, target_index order by preference)
        <= {{ var('selected_paths_per_pair') }}

),

ranked as (

    select
        * exclude (preference, rank_in_pair),
        row_number() over (partition by question_id order by part, preference) as path_rank
    from best_of_each_pair
    qualify path_rank <= {{ var('max_selected_paths') }}

)

select *
from ranked
inner join texts using (question_id, node_indexes)
