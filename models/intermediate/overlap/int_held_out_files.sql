-- It runs when the sources have been read again, and so sees the files that were read.
-- depends_on: {{ ref('base_questions') }}

select source, unnest(held_out_digests(source)) as digest
from (select unnest({{ target.sources.keys() | list | literal }}::varchar[]) as source)
