-- depends_on: {{ ref('source_readings') }}
{% set source_limit = source_setting('limit', 'source') %}

select *
from {{ ref('base_questions') }}
where coalesce(sample_rank <= least({{ limit | literal }}, {{ source_limit }}::bigint), true)
-- A slice of questions is then read from a few row groups.
order by question_id
