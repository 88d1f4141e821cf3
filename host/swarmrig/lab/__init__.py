"""The equipment: brokers, logins, boards, and the firmware that goes on them."""
