{# How the models in intermediate/overlap compare plain words. #}

{# The hashes of every run of words in a list of word hashes. #}
{% macro ngrams(words, length) -%}
    list_transform(
        range(1, len({{ words }}) - {{ length }} + 2),
        lambda place: hash(
            {%- for offset in range(length) -%}
            {{ words }}[place + {{ offset }}]{{ ', ' if not loop.last }}
            {%- endfor -%}
        )
    )
{%- endmacro %}

{% macro word_hashes(sentences) -%}
    list_transform(
        string_split(array_to_string({{ sentences }}, ' '), ' '), lambda word: hash(word)
    )
{%- endmacro %}

{# The share of the longer text's distinct words that the other has too; a few may be extra. #}
{% macro shared_word_share(text, other, extra_words) -%}
    {%- set words = 'string_split(' ~ text ~ ", ' ')" -%}
    {%- set others = 'string_split(' ~ other ~ ", ' ')" -%}
    {%- set counts = 'list_unique(' ~ words ~ '), list_unique(' ~ others ~ ')' -%}
    len(list_intersect({{ words }}, {{ others }}))
    / greatest(least({{ counts }}), greatest({{ counts }}) - {{ extra_words }})
{%- endmacro %}

{# Spaces count only around a few letters, which could be part of other words. #}
{% macro has_words(text, words) -%}
    if(
        length({{ words }}) < 10,
        contains(' ' || {{ text }} || ' ', ' ' || {{ words }} || ' '),
        contains(replace({{ text }}, ' ', ''), replace({{ words }}, ' ', ''))
    )
{%- endmacro %}

{# "Question 12" and "Question 13" are one sentence. #}
{% macro sentence_key(sentence) -%}
    hash(if(
        strlen({{ sentence }}) < 20, translate({{ sentence }}, '0123456789', ''), {{ sentence }}
    ))
{%- endmacro %}

{# The words from the first sentence that is not among the keys to the last; else all of them. #}
{% macro unwrapped(sentences, keys) -%}
    {%- set is_wrapping = 'list_contains(' ~ keys ~ ', ' ~ sentence_key('sentence') ~ ')' -%}
    array_to_string(
        list_transform(
            [list_transform({{ sentences }}, lambda sentence: {{ is_wrapping }})],
            lambda flags: list_slice(
                {{ sentences }},
                coalesce(list_position(flags, false), 1),
                -coalesce(list_position(list_reverse(flags), false), 1)
            )
        )[1],
        ' '
    )
{%- endmacro %}
