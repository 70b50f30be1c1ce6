# A packed group, with two replicas that are kept apart. See docs/tools.md.
# Change the flavors to those of your cloud.

terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}

variable "image" { default = "debian-13" }
variable "network" { default = "private" }
variable "web_count" { default = 5 }

# This group only tells the scheduler which servers belong together.
resource "openstack_compute_servergroup_v2" "shop" {
  name     = "shop"
  policies = ["soft-affinity"]
}

resource "openstack_compute_servergroup_v2" "cache" {
  name     = "shop-cache"
  policies = ["anti-affinity"]
}

resource "openstack_compute_instance_v2" "cache" {
  count       = 2
  name        = "cache-${count.index + 1}"
  flavor_name = "m1.large"
  image_name  = var.image
  network { name = var.network }

  scheduler_hints {
    group                 = openstack_compute_servergroup_v2.cache.id
    additional_properties = { "crossfill:policy" = "pack" }
  }
}

resource "openstack_compute_instance_v2" "worker" {
  count       = 4
  name        = "worker-${count.index + 1}"
  flavor_name = "m1.xlarge"
  image_name  = var.image
  network { name = var.network }

  scheduler_hints {
    group                 = openstack_compute_servergroup_v2.shop.id
    additional_properties = { "crossfill:policy" = "pack" }
  }

  # The replicas boot first, so that the rest is packed around them.
  depends_on = [openstack_compute_instance_v2.cache]
}

resource "openstack_compute_instance_v2" "web" {
  count       = var.web_count
  name        = "web-${count.index + 1}"
  flavor_name = "m1.medium"
  image_name  = var.image
  network { name = var.network }

  scheduler_hints {
    group                 = openstack_compute_servergroup_v2.shop.id
    additional_properties = { "crossfill:policy" = "pack" }
  }

  depends_on = [openstack_compute_instance_v2.cache]
}
