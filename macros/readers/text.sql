{# Text with plain line ends and no padding; NULL if nothing is left. #}
{% macro tidy(text) -%}
    nullif(trim(
        replace({{ text }}, chr(13) || chr(10), chr(10)),
        ' ' || chr(0) || chr(9) || chr(10) || chr(13) || chr(160) || chr(8203) || chr(65279)
    ), '')
{%- endmacro %}

{% macro option_letter(position) -%}
    chr(64 + ({{ position }})::integer)
{%- endmacro %}

{# Text for comparing an answer with an option: case, spacing and a full stop do not count. #}
{% macro loosely(text) -%}
    rtrim(lower(regexp_replace(nfc_normalize({{ text }}), '[\s\pZ]+', ' ', 'g')), '.')
{%- endmacro %}

{# The position of the one option that loosely equals a text, else NULL. #}
{% macro loose_position(options, text) -%}
    list_transform(
        [list_transform({{ options }}, lambda each: {{ loosely('each') }} = {{ loosely(text) }})],
        lambda matches: if(list_sum(matches::integer[]) = 1, list_position(matches, true), null)
    )[1]
{%- endmacro %}

{# What a spreadsheet or a data frame leaves in place of a value. #}
{% macro is_lost_value(text) -%}
    {{ text }} in (
        '#N/A', '#NAME?', '#VALUE!', '#REF!', '#DIV/0!', '#NUM!', '#NULL!', '#ERROR!', '#SPILL!',
        'nan', 'NaN', '<NA>'
    )
{%- endmacro %}

{# Whether two options say the same. Case counts (Aa is not AA), but for a word's capital. #}
{% macro is_same(text, other) -%}
    rtrim({{ text }}, '.') = rtrim({{ other }}, '.')
    or lower({{ text }}[1]) = lower({{ other }}[1])
    and rtrim({{ text }}[2:], '.') = rtrim({{ other }}[2:], '.')
    and regexp_matches({{ text }}, '^.[a-z]{4}')
{%- endmacro %}

{% macro without_trailing_nulls(items) -%}
    list_slice({{ items }}, 1, coalesce(list_max(
        list_filter(generate_series(1, len({{ items }})), lambda n: {{ items }}[n] is not null)
    ), 0))
{%- endmacro %}

{# A question without its own list of the options. Few have one, so few rows reach the UDF. #}
{% macro stem_of(question, options) -%}
    case
        when contains({{ question }}, {{ options }}[1])
            and contains({{ question }}, {{ options }}[2])
            then nullif(without_options({{ question }}, {{ options }}), '')
        else {{ question }}
    end
{%- endmacro %}

{# The items that all lists of a list have. #}
{% macro shared_items(lists) -%}
    list_filter({{ lists }}[1], lambda item: list_bool_and([item in each for each in {{ lists }}]))
{%- endmacro %}

{# Starts a cell that has no text to give, such as a workbook's error. The reason follows. #}
{% macro unshown_mark() -%}
    chr(64976)
{%- endmacro %}

{% macro if_shown(text) -%}
    if({{ text }} ^@ {{ unshown_mark() }}, null, {{ text }})
{%- endmacro %}
