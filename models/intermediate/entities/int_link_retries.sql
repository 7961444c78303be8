{{ config(per='question_id', guess={'calls': 0.02, 'input_tokens': 900, 'output_tokens': 40}) }}

{{ ask_again(
    'link',
    ref('int_link_replies'),
    unusable='parse_choices(reply.content, offered) is null'
) }}
