# A packed group, with two replicas that are kept apart. See docs/tools.md.
# Change the flavors to those of your cloud.
heat_template_version: 2021-04-16

parameters:
  image: {type: string, default: debian-13}
  network: {type: string, default: private}
  web_count: {type: number, default: 5}

resources:
  # This group only tells the scheduler which servers belong together.
  shop_group:
    type: OS::Nova::ServerGroup
    properties: {policies: [soft-affinity]}

  cache_group:
    type: OS::Nova::ServerGroup
    properties: {policies: [anti-affinity]}

  cache:
    type: OS::Heat::ResourceGroup
    properties:
      count: 2
      resource_def:
        type: OS::Nova::Server
        properties:
          name: cache-%index%
          flavor: m1.large
          image: {get_param: image}
          networks: [{network: {get_param: network}}]
          user_data_format: RAW
          scheduler_hints:
            group: {get_resource: cache_group}
            "crossfill:policy": pack

  worker:
    type: OS::Heat::ResourceGroup
    depends_on: cache # the replicas boot first, so that the rest is packed around them
    properties:
      count: 4
      resource_def:
        type: OS::Nova::Server
        properties:
          name: worker-%index%
          flavor: m1.xlarge
          image: {get_param: image}
          networks: [{network: {get_param: network}}]
          user_data_format: RAW
          scheduler_hints:
            group: {get_resource: shop_group}
            "crossfill:policy": pack

  web:
    type: OS::Heat::ResourceGroup
    depends_on: cache
    properties:
      count: {get_param: web_count}
      resource_def:
        type: OS::Nova::Server
        properties:
          name: web-%index%
          flavor: m1.medium
          image: {get_param: image}
          networks: [{network: {get_param: network}}]
          user_data_format: RAW
          scheduler_hints:
            group: {get_resource: shop_group}
            "crossfill:policy": pack
