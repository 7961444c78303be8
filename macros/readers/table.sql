{# A user's own file. Each field has its usual names, and `columns` can give it any other. #}
{% macro read_table(source) %}
    {% if source.columns.get('options') == [] %}
        {{ usual_fields() }},
        []::varchar[] as options,
    {% else %}
        {% set question, answer = as_text(found('question')), only_item(found('answer')) %}
        {{ usual_fields() }},
        case
            when map_contains(layout, 'wrong_options')
                then mixed_options({{ question }}, {{ answer }}, {{ all_found('wrong_options') }})
            else find_options(
                {{ listed_options() }},
                {{ question }},
                coalesce({{ found('answer_letter') }}, {{ answer }}),
                file in (select file from file_rows where trim({{ answer }}) = 'YES')
            )
        end as listing,
        true as may_lack_options,
    {% endif %}
    true as may_be_open
{% endmacro %}
