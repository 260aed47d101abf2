millrace> EXEC sys.sp_cdc_add_datastore 'shop', '{source_url}';
millrace> EXEC sys.sp_cdc_add_datastore 'reports', '{target_url}';
millrace> EXEC sys.sp_cdc_add_subscription 'FINANCE', 'shop', 'reports';
