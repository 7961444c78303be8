{% set models = target.roles.get('trace', []) %}
{{ config(
    per='question_id', enabled=models | length > 0, guess={'input_tokens': 300, 'output_tokens': 700}
) }}

{% for name in models if var('trace_samples') > 1 %}
    {% set llm = target.llms[name] %}
    {% if (llm.temperature if llm.fixes_temperature else var('trace_temperature')) == 0 %}
        {{ fail('at temperature 0, every sample of ' ~ name ~ ' would be the same. '
            ~ 'Raise trace_temperature, or set trace_samples to 1.') }}
    {% endif %}
{% endfor %}

with

questions as (select * from {{ ref('stg_question_contents') }} where is_traced),

models as (select unnest({{ models | literal }}::varchar[]) as model),

samples as (select range as sample_number from range({{ var('trace_samples') }})),

requests as (

    select
        {{ judgeable_id() }} as question_id,
        model,
        sample_number,
        {{ prompt('trace', question=question_with_options(), answer_format=answer_format()) }}
            as prompt
    from questions
    cross join models
    cross join samples

)

select
    *,
    {{ trace_call(var('trace_max_tokens')) }} as reply
from requests
