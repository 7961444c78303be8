{# Signs of a key that is left in the prompt, or of options that were not read. #}

{# `Answer: B` or `Answer: Aspirin` ends the question, or the former follows the last option. #}
{% macro states_key(question, options, gold) -%}
    {%- set heading = '(?i)(\\b(answer|ans|key)|答案|正解|정답|ответ)\\** ?[:：】][ *]*' -%}
    regexp_matches({{ question }}[-30:], '{{ heading }}\(?[a-j][).*]*$')
    or regexp_matches({{ options }}[-1], '\s{{ heading }}\(?[a-j]\b')
    or ends_with({{ question }}, {{ options }}[{{ gold }}])
    and regexp_matches({{ question }}[:-length({{ options }}[{{ gold }}]) - 1], '{{ heading }}$')
{%- endmacro %}

{% macro is_ticked(option) -%}
    regexp_matches({{ option }}, '(?i)^[*✓✔✅]|([✓✔✅]|\pL{3} ?\*|[(\[]correct( answer)?[)\]])$')
{%- endmacro %}

{# As `So the answer is (B).` and `None of the above` do, unlike `The answer is E. coli`. #}
{% macro refers_to_options(answer) -%}
    regexp_matches(
        {{ answer }},
        '(?i:answer(?: is)?|\boption|答案[是为]?)[\s:：*(]*[A-E](\)|[.*。]*$|\. [A-Z]| is\b)'
        || '|(?i)^(all|none) of the above'
    )
{%- endmacro %}

{# A list from A to C follows the question or holds the answer; or the answer follows by itself. #}
{% macro shows_answer(question, context, answer) -%}
    {%- set ending = '(?i)([?？]|answer:|options:|choices:)[^?？]*$' -%}
    regexp_matches({{ question }}, '[?？](\W|<[^>]*>)*A\b[^?？]+\bB\b[^?？]+\bC\b[^?？]+$')
    or contains(regexp_extract(
        concat_ws(chr(10), {{ question }}, {{ context }}),
        '(?s)\bA[.、．):）].+\bB[.、．):）].+\bC[.、．):）].+'
    ), {{ answer }})
    or list_contains(list_transform(
        regexp_split_to_array(regexp_extract({{ question }}, '{{ ending }}'), '[\n,;|:]'),
        lambda item: trim(item, ' -*•.')
    ), {{ answer }})
{%- endmacro %}
