# Jobs that stay at the site of their data, unless another site would finish them sooner. See docs/tools.md.
# Change the flavor to one of your cloud.

terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}

variable "image" { default = "debian-13" }
variable "network" { default = "private" }
variable "origin" { default = "east" }

locals {
  # The run time is in seconds, on a host of speed 1.
  jobs = {
    frame-1 = { runtime = 1800, input_mb = 200 }
    frame-2 = { runtime = 1800, input_mb = 200 }
    encode  = { runtime = 300, input_mb = 40000 }
  }
}

# The group tells the scheduler which jobs wait for each other.
resource "openstack_compute_servergroup_v2" "render" {
  name     = "render"
  policies = ["soft-anti-affinity"]
}

resource "openstack_compute_instance_v2" "job" {
  for_each    = local.jobs
  name        = each.key
  flavor_name = "m1.large"
  image_name  = var.image
  network { name = var.network }

  scheduler_hints {
    group = openstack_compute_servergroup_v2.render.id
    additional_properties = {
      "crossfill:policy"   = "grid"
      "crossfill:origin"   = var.origin
      "crossfill:runtime"  = each.value.runtime
      "crossfill:input_mb" = each.value.input_mb
    }
  }
}
