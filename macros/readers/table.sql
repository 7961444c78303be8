{# A user's own file. Each field has its usual names, and `columns` can give it any other. #}
{% macro read_table(source) %}
    {% if source.columns.get('options') == [] %}
        {{ usual_fields() }},
        []::varchar[] as options,
    {% else %}
        {% set question, answer = as_text(found('question')), only_item(found('answer')) %}
        {% set first_mapped = source.columns.get('options', [''])[0] %}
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
        -- Datasets that use these names index their options, so a 0 does not mean "not marked".
        layout['options'] = ['choices']
        or layout['answer_letter'][1] in ('cop', 'answer_index', 'answer_idx')
        or regexp_matches(
            coalesce(layout['option_columns'][1], {{ first_mapped | literal }}), '\D0$'
        ) as is_zero_an_answer,
    {% endif %}
    true as may_be_open
{% endmacro %}
