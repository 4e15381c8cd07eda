"""What plugins give: the hooks, the contract of a stage, and finding and configuring one."""
