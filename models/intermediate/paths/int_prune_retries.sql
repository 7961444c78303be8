{{ config(per='question_id', guess={'calls': 0.02, 'input_tokens': 900, 'output_tokens': 20}) }}

{{ ask_again(
    'prune',
    ref('int_prune_replies'),
    unusable='parse_kept(reply.content, offered) is null'
) }}
